#include "io/spill.h"

#include <fcntl.h>

#include <cstdlib>

#include "base/descriptor.h"

namespace onnxfix {
namespace {

Descriptor open_nameless_file() {
  // /tmp is often kept in memory, which /var/tmp is not.
  const char* chosen = std::getenv("TMPDIR");
  for (const char* folder : {chosen ? chosen : "/var/tmp", "/tmp"}) {
    if (Descriptor file(::open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)); file) return file;
  }
  return Descriptor();
}

}  // namespace

Bytes spilled(const Bytes& bytes) {
  const Descriptor file = open_nameless_file();
  if (!file) return bytes;
  for (std::string_view rest = bytes.view(); !rest.empty();) {
    const ssize_t written = ::write(file.get(), rest.data(), rest.size());
    if (written <= 0) return bytes;
    rest.remove_prefix(static_cast<size_t>(written));
  }
  try {
    return Bytes::map(fmt::format("/proc/self/fd/{}", file.get()));
  } catch (const FileError&) {
    return bytes;
  }
}

}  // namespace onnxfix
