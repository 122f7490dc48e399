#include "io/staged_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <climits>
#include <cstdio>

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

std::string hidden_beside(const fs::path& destination, std::string_view suffix) {
  const std::string name = destination.filename();
  const std::string stem = name.size() < 200 ? name : fmt::format("{:x}", std::hash<std::string>{}(name));
  return destination.parent_path() / fmt::format(".{}.onnxfix-{}", stem, suffix);
}

std::string lock_for(const fs::path& destination) { return hidden_beside(destination, "tmp"); }
std::string parts_for(const fs::path& destination) { return hidden_beside(destination, "parts"); }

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

void write_image(const Descriptor& file, const FileImage& image, const std::string& destination,
                 const std::stop_token& stop) {
  // Reserved blocks make a full disk show at once, and spare ext4 its flush on renaming.
  if (::fallocate(file.get(), 0, 0, static_cast<off_t>(image.size())) != 0 && errno == ENOSPC) {
    throw_system_error("write", destination);
  }
  // Writes that start at round offsets fill the page cache in large blocks, at about twice the speed.
  constexpr size_t block = size_t{4} << 20;
  std::vector<Bytes> batch;
  size_t offset = 0;
  const auto flush = [&] {
    std::vector<iovec> parts;
    for (const Bytes& part : batch) parts.push_back({const_cast<char*>(part.data()), part.size()});
    if (!write_all(file.get(), parts)) {
      if (errno == EFAULT) throw FileError("an input file shrank while it was being copied to {}", destination);
      throw_system_error("write", destination);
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

/// Shares the blocks of another file. False if the file system can't.
bool share_blocks(const Descriptor& file, const std::string& source) {
  const Descriptor from(::open(source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return from && ::ioctl(file.get(), FICLONE, from.get()) == 0;
}

}  // namespace

StagedFiles::StagedFiles(const std::string& destination) : lock_(lock_for(destination), destination) {
  create_folder(fs::path(destination).parent_path());
  wait_for_lock([&] { return lock_.try_lock(); }, destination, {});
  folder_.emplace(parts_for(destination));
  discard();
}

void StagedFiles::add(const NewFile& file, const std::stop_token& stop) {
  const size_t number = folder_->file_count++;
  // Nobody else can open a file in there before its permissions are set.
  if (number == 0 && ::mkdir(folder_->path.c_str(), S_IRWXU) != 0) throw_system_error("write", file.path);
  const std::string staged = fmt::format("{}/{}", folder_->path, number);
  const Descriptor opened(::open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!opened) throw_system_error("write", file.path);
  paths_.push_back(file.path);

  if (file.copy_of.empty() || !share_blocks(opened, file.copy_of)) write_image(opened, file.content, file.path, stop);
  if (file.permissions) ::fchmod(opened.get(), static_cast<mode_t>(*file.permissions & fs::perms::all));
  inherit_access(opened, file.predecessor.empty() ? file.path : file.predecessor, file.readers);
  if (file.sync && ::fsync(opened.get()) != 0) throw_system_error("write", file.path);
}

void StagedFiles::discard() {
  std::error_code ignored;
  fs::remove_all(folder_->path, ignored);
  folder_->file_count = 0;
  paths_.clear();
}

void StagedFiles::commit() {
  for (const fs::path path : paths_) create_folder(path.parent_path());
  for (size_t number = 0; number < paths_.size(); ++number) {
    const std::string staged = fmt::format("{}/{}", folder_->path, number);
    if (std::rename(staged.c_str(), paths_[number].c_str()) != 0) throw_system_error("write", paths_[number]);
  }
  discard();
}

void write_file(const NewFile& file) {
  require_replaceable(file.path);
  StagedFiles staged(file.path);
  staged.add(file);
  staged.commit();
}

void write_file(const std::string& path, std::string content, const Readers& readers) {
  write_file({path, FileImage({Bytes(std::move(content))}), readers});
}

void create_folder(const fs::path& folder) {
  if (std::error_code error; !folder.empty() && (fs::create_directories(folder, error), error)) {
    throw FileError("can't create the folder {}: {}", folder.string(), error.message());
  }
}

void remove_leftover(const std::string& destination) try {
  std::error_code ignored;
  if (!fs::exists(lock_for(destination), ignored) && !fs::exists(parts_for(destination), ignored)) return;
  FileLock lock(lock_for(destination), destination);
  if (lock.try_lock()) fs::remove_all(parts_for(destination), ignored);
} catch (const FileError&) {
  return;  // In a read-only folder it has to stay.
}

}  // namespace onnxfix
