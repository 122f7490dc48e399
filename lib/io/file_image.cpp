#include "io/file_image.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace onnxfix {

FileImage::FileImage(const std::vector<Bytes>& pieces) {
  for (const Bytes& piece : pieces) append(piece);
}

void FileImage::append(const Bytes& piece) {
  pieces_.push_back(piece);
  offsets_.push_back(size_);
  size_ += piece.size();
}

std::optional<Bytes> FileImage::at(size_t offset, size_t length) const {
  if (length == 0) return Bytes{};
  if (offset >= size_) return std::nullopt;
  const auto index = static_cast<size_t>(std::ranges::upper_bound(offsets_, offset) - offsets_.begin()) - 1;
  const size_t start = offset - offsets_[index];
  if (length > pieces_[index].size() - start) return std::nullopt;
  return pieces_[index].slice(start, length);
}

Bytes FileImage::outline(bool (*is_hole)(size_t)) const {
  if (pieces_.size() == 1 && !is_hole(0)) return pieces_.front();
  void* start = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<void> owner(start, [size = size_](void* mapping) { ::munmap(mapping, size); });
  ::madvise(start, size_, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (!is_hole(i)) pieces_[i].view().copy(static_cast<char*>(start) + offsets_[i], pieces_[i].size());
  }
  return {owner, {static_cast<const char*>(start), size_}};
}

bool FileImage::equals(const Bytes& content) const {
  if (content.size() != size_) return false;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (pieces_[i] != content.slice(offsets_[i], pieces_[i].size())) return false;
  }
  return true;
}

}  // namespace onnxfix
