#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace onnxfix {

/// The content of a file that is yet to be written, as pieces that lie elsewhere: mostly in the input.
class FileImage {
 public:
  FileImage() = default;
  explicit FileImage(const std::vector<Bytes>& pieces);

  void append(const Bytes& piece);
  const std::vector<Bytes>& pieces() const { return pieces_; }
  size_t size() const { return size_; }

  /// A range that lies within one piece.
  std::optional<Bytes> at(size_t offset, size_t length) const;

  /// The whole content in one range, but with holes for the pieces that `is_hole` picks. They take no memory.
  Bytes outline(bool (*is_hole)(size_t index)) const;

  bool equals(const Bytes& content) const;

 private:
  std::vector<Bytes> pieces_;
  std::vector<size_t> offsets_;
  size_t size_ = 0;
};

}  // namespace onnxfix
