#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace onnxfix {

/// An immutable range of bytes that keeps its owner alive: a buffer, or a file mapped into memory.
/// Copies and slices are free, which is how weights stay on disk.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string buffer);
  Bytes(std::shared_ptr<const void> owner, std::string_view view) : owner_(std::move(owner)), view_(view) {}

  /// The whole of a file. Throws FileError.
  static Bytes map(const std::string& path);

  std::string_view view() const { return view_; }
  const char* data() const { return view_.data(); }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

  /// `part` must lie within these bytes.
  Bytes slice(std::string_view part) const;
  Bytes slice(size_t offset, size_t size) const { return slice(view_.substr(offset, size)); }

  /// Takes a mapped range out of resident memory. It stays readable.
  void evict() const;

  /// Calls `consume(offset, chunk)` for successive chunks, of which only one is resident at a time.
  template <class Consume>
  void for_each_chunk(Consume consume) const {
    for (size_t offset = 0; offset < size(); offset += chunk_size) {
      const Bytes chunk = slice(offset, chunk_size);
      consume(offset, chunk.view());
      chunk.evict();
    }
  }

  bool operator==(const Bytes& other) const;

 private:
  static constexpr size_t chunk_size = size_t{4} << 20;

  std::shared_ptr<const void> owner_;
  std::string_view view_;
  bool mapped_ = false;
};

}  // namespace onnxfix
