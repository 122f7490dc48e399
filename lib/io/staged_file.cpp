#include "io/staged_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdio>
#include <filesystem>

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// The paths that a signal handler removes. Any beyond these wait for the next run.
std::array<std::atomic<const char*>, 64> staged_paths;

void swap_staged_path(const char* from, const char* to) {
  for (auto& slot : staged_paths) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

[[noreturn]] void exit_with(std::string_view message) {
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(2);
}

void on_signal(int number) {
  for (const auto& slot : staged_paths) {
    if (const char* path = slot) ::unlink(path);
  }
  if (number == SIGBUS) exit_with("error: an input file shrank or became unreadable while it was in use\n");
  if (number == SIGFPE) {
    exit_with("error: internal error: a division by zero; this is a bug in onnxfix, so please report it\n");
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

std::string temporary_for(const fs::path& destination) {
  const std::string name = destination.filename();
  const std::string stem = name.size() < 200 ? name : fmt::format("{:x}", std::hash<std::string>{}(name));
  return destination.parent_path() / fmt::format(".{}.onnxfix-tmp", stem);
}

bool is_at(const Descriptor& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.get(), &opened) == 0 && ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

/// A new file that an interrupt removes, even one that comes the moment that it exists.
Descriptor create_staged(const std::string& path) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file) swap_staged_path(nullptr, path.c_str());
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return file;
}

/// A new, locked file. Whatever is at the path is either another writer's, which is waited for, or a leftover.
Descriptor create_locked(const std::string& path, const std::string& destination) {
  while (true) {
    Descriptor file = create_staged(path);
    const bool is_ours = static_cast<bool>(file);
    if (!is_ours && errno == EEXIST) {
      file = Descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
      if (!file && errno == ENOENT) continue;
    }
    if (!file) throw_system_error("write", destination);
    ::flock(file.get(), LOCK_EX);
    const bool is_there = is_at(file, path);
    if (is_ours && is_there) return file;
    if (is_ours) swap_staged_path(path.c_str(), nullptr);
    if (is_there && ::unlink(path.c_str()) != 0) throw_system_error("remove", path);
  }
}

/// Returns false on failure, with errno set.
bool write_all(int file, std::span<iovec> parts) {
  while (!parts.empty()) {
    const ssize_t written = ::writev(file, parts.data(), static_cast<int>(parts.size()));
    if (written < 0 && errno != EINTR) return false;
    auto left = static_cast<size_t>(std::max<ssize_t>(written, 0));
    for (; !parts.empty() && left >= parts.front().iov_len; parts = parts.subspan(1)) left -= parts.front().iov_len;
    if (!parts.empty())
      parts.front() = {static_cast<char*>(parts.front().iov_base) + left, parts.front().iov_len - left};
  }
  return true;
}

}  // namespace

StagedFile::StagedFile(const std::string& destination)
    : destination_(destination), temporary_(temporary_for(destination)) {
  struct stat existing{};
  const bool replaces = ::stat(destination.c_str(), &existing) == 0;
  if (replaces && !S_ISREG(existing.st_mode)) throw FileError("can't write {}: it is not a regular file", destination);

  const fs::path folder = fs::path(destination).parent_path();
  if (std::error_code error; !folder.empty() && (fs::create_directories(folder, error), error)) {
    throw FileError("can't create the folder {}: {}", folder.string(), error.message());
  }
  file_ = create_locked(temporary_, destination);
  if (replaces) permit(static_cast<fs::perms>(existing.st_mode));
}

void StagedFile::permit(fs::perms permissions) {
  ::fchmod(file_.get(), static_cast<mode_t>(permissions & fs::perms::all));
}

StagedFile::~StagedFile() {
  swap_staged_path(temporary_.c_str(), nullptr);
  if (file_) ::unlink(temporary_.c_str());
}

void StagedFile::write(const FileImage& image, const std::stop_token& stop) {
  // Reserved blocks make a full disk show at once, and spare ext4 its flush on renaming.
  if (::fallocate(file_.get(), 0, 0, static_cast<off_t>(image.size())) != 0 && errno == ENOSPC) {
    throw_system_error("write", destination_);
  }
  // Writes that start at round offsets fill the page cache in large blocks, at about twice the speed.
  constexpr size_t block = size_t{4} << 20;
  std::vector<Bytes> batch;
  size_t offset = 0;
  const auto flush = [&] {
    std::vector<iovec> parts;
    for (const Bytes& part : batch) parts.push_back({const_cast<char*>(part.data()), part.size()});
    if (!write_all(file_.get(), parts)) {
      if (errno == EFAULT) throw FileError("an input file shrank while it was being copied to {}", destination_);
      throw_system_error("write", destination_);
    }
    for (const Bytes& part : std::exchange(batch, {})) part.evict();
  };
  for (const Bytes& piece : image.pieces()) {
    for (size_t done = 0; done < piece.size() && !stop.stop_requested();) {
      const size_t length = batch.emplace_back(piece.slice(done, block - offset % block)).size();
      done += length;
      offset += length;
      if (offset % block == 0 || batch.size() == IOV_MAX) flush();
    }
  }
  flush();
}

bool StagedFile::clone(const std::string& source) {
  const Descriptor from(::open(source.c_str(), O_RDONLY | O_CLOEXEC));
  return from && ::ioctl(file_.get(), FICLONE, from.get()) == 0;
}

void StagedFile::sync() {
  if (::fsync(file_.get()) != 0) throw_system_error("write", destination_);
}

void StagedFile::commit() {
  swap_staged_path(temporary_.c_str(), nullptr);
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) throw_system_error("write", destination_);
  file_ = Descriptor();
}

void write_file(const std::string& path, std::string content) {
  StagedFile file(path);
  file.write(FileImage({Bytes(std::move(content))}));
  file.commit();
}

void remove_leftover(const std::string& destination) {
  const std::string path = temporary_for(destination);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && is_at(file, path)) ::unlink(path.c_str());
}

void install_signal_handlers() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGBUS, SIGFPE}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, with a message.
}

}  // namespace onnxfix
