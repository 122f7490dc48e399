#include "base/bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>

#include "base/descriptor.h"
#include "base/error.h"

namespace onnxfix {

Bytes::Bytes(std::string buffer) {
  auto owner = std::make_shared<const std::string>(std::move(buffer));
  view_ = *owner;
  owner_ = std::move(owner);
}

Bytes Bytes::map(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw_system_error("read", path);
  if (!S_ISREG(status.st_mode)) throw FileError("can't read {}: it is not a regular file", path);
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};

  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw_system_error("map", path);
  Bytes bytes(std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); }),
              {static_cast<const char*>(start), size});
  bytes.mapped_ = true;
  return bytes;
}

Bytes Bytes::slice(std::string_view part) const {
  Bytes result = *this;
  result.view_ = part;
  return result;
}

void Bytes::evict() const {
  constexpr size_t worth_a_system_call = size_t{64} << 10;
  if (!mapped_ || size() < worth_a_system_call) return;
  const size_t lead = reinterpret_cast<uintptr_t>(data()) % static_cast<size_t>(::getpagesize());
  ::madvise(const_cast<char*>(data() - lead), size() + lead, MADV_DONTNEED);
}

bool Bytes::operator==(const Bytes& other) const {
  if (size() != other.size()) return false;
  if (data() == other.data()) return true;
  bool equal = true;
  for_each_chunk([&](size_t offset, std::string_view chunk) {
    const Bytes theirs = other.slice(offset, chunk.size());
    equal = equal && chunk == theirs.view();
    theirs.evict();
  });
  return equal;
}

}  // namespace onnxfix
