#include "io/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cstdio>
#include <filesystem>

namespace onnxfix {

namespace fs = std::filesystem;

StagedFile::StagedFile(const std::string& destination) : destination_(destination) {
  static std::atomic<int> counter = 0;
  struct stat existing{};
  const bool replaces = ::stat(destination.c_str(), &existing) == 0;
  if (replaces && !S_ISREG(existing.st_mode)) throw FileError("can't write {}: it is not a regular file", destination);

  const fs::path folder = fs::path(destination).parent_path();
  if (std::error_code error; !folder.empty() && (fs::create_directories(folder, error), error)) {
    throw FileError("can't create the folder {}: {}", folder.string(), error.message());
  }
  temporary_ = folder / fmt::format(".onnxfix-{}-{}.tmp", ::getpid(), counter++);
  file_ = Descriptor(::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_) throw_system_error("write", destination);
  if (replaces) ::fchmod(file_.get(), existing.st_mode & 0777);
}

StagedFile::~StagedFile() {
  if (file_) ::unlink(temporary_.c_str());
}

void StagedFile::append(const Bytes& bytes) {
  bytes.for_each_chunk([&](size_t, std::string_view chunk) {
    while (!chunk.empty()) {
      const ssize_t written = ::write(file_.get(), chunk.data(), chunk.size());
      if (written < 0 && errno != EINTR) throw_system_error("write", destination_);
      chunk.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
  });
}

void StagedFile::commit(Durability durability) {
  if (durability == Durability::synced && ::fsync(file_.get()) != 0) throw_system_error("write", destination_);
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) throw_system_error("write", destination_);
  file_ = Descriptor();
}

void write_file(const std::string& path, std::string content) {
  StagedFile file(path);
  file.append(Bytes(std::move(content)));
  file.commit();
}

}  // namespace onnxfix
