#include "io/file_access.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <filesystem>
#include <tuple>

#include "io/paths.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

constexpr const char* acl_attribute = "system.posix_acl_access";
constexpr auto same_owner = static_cast<uid_t>(-1);
constexpr auto same_group = static_cast<gid_t>(-1);

/// With an access list, the group's bits are a mask for all who are on it, and say nothing about the group.
bool has_acl(const std::string& path) { return ::getxattr(path.c_str(), acl_attribute, nullptr, 0) > 0; }

void copy_acl(const std::string& from, const Descriptor& to) {
  std::string acl(XATTR_SIZE_MAX, 0);
  const ssize_t size = ::getxattr(from.c_str(), acl_attribute, acl.data(), acl.size());
  if (size > 0) ::fsetxattr(to.get(), acl_attribute, acl.data(), static_cast<size_t>(size), 0);
}

/// /dev/stdout leads to /proc/self/fd/1, which looks like a regular file when the output is redirected to one.
bool leads_to_descriptor(fs::path path) {
  for (std::error_code absent; fs::is_symlink(path, absent);) {
    path = real_name(path);
    if (lies_within(path, "/proc")) return true;
    path = path.parent_path() / fs::read_symlink(path);
  }
  return false;
}

}  // namespace

Readers::Readers(std::span<const std::string> sources) {
  for (const std::string& path : sources) add_source(path);
}

void Readers::add_source(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return;
  const bool group_reads = (status.st_mode & S_IRGRP) != 0;
  if (group_reads && (status.st_mode & S_IROTH) != 0) return;
  const bool group_stays = group_reads && !has_acl(path) && (is_everyone_ || group_ == status.st_gid);
  group_ = group_stays ? std::optional(status.st_gid) : std::nullopt;
  is_everyone_ = false;
}

void Readers::limit(const Descriptor& file) const {
  struct stat status{};
  if (is_everyone_ || ::fstat(file.get(), &status) != 0) return;
  ::fchmod(file.get(), status.st_mode & (group_ == status.st_gid ? S_IRWXU | S_IRWXG : S_IRWXU));
}

void Readers::limit_new(const Descriptor& file) const {
  if (group_) std::ignore = ::fchown(file.get(), same_owner, *group_);
  limit(file);
}

void inherit_access(const Descriptor& file, const std::string& predecessor, const Readers& readers) {
  struct stat old{};
  if (::stat(predecessor.c_str(), &old) != 0) return readers.limit_new(file);
  mode_t mode = (old.st_mode & ACCESSPERMS) | S_IWUSR;
  if (::fchown(file.get(), same_owner, old.st_gid) == 0) {
    copy_acl(predecessor, file);
  } else {
    // The file is in another group now, whose members get what everyone had.
    mode = (mode & ~mode_t{S_IRWXG}) | (mode & S_IRWXO) << 3;
  }
  ::fchmod(file.get(), mode);
  readers.limit(file);
  std::ignore = ::fchown(file.get(), old.st_uid, same_group);
}

bool is_write_protected(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) return false;
  // Root may write any file, but `chmod a-w` means the same to root.
  const bool nobody_writes = (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
  return nobody_writes || (::access(path.c_str(), W_OK) != 0 && errno == EACCES);
}

void require_replaceable(const std::string& path) {
  std::error_code absent;
  if (!fs::exists(fs::symlink_status(path, absent))) return;
  if (!fs::is_regular_file(path, absent) || leads_to_descriptor(path)) {
    throw FileError("can't write {}: it is not a regular file; name a file instead", path);
  }
  if (is_write_protected(path)) {
    throw FileError("can't write {}: it is write-protected; make it writable, or choose another name", path);
  }
}

}  // namespace onnxfix
