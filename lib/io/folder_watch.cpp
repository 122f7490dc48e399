#include "io/folder_watch.h"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace onnxfix {
namespace {

/// The kernel doesn't see what other machines write.
bool is_on_local_disk(const std::filesystem::path& folder) {
  constexpr uint32_t xfs = 0x58465342;
  constexpr uint32_t zfs = 0x2FC12FC1;
  constexpr auto local = std::to_array<uint32_t>(
      {EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, xfs, zfs});
  struct statfs disk{};
  return ::statfs(folder.c_str(), &disk) == 0 && std::ranges::contains(local, static_cast<uint32_t>(disk.f_type));
}

}  // namespace

FolderWatch::FolderWatch(const std::filesystem::path& folder) {
  if (!is_on_local_disk(folder)) return;
  Descriptor events(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  constexpr uint32_t wanted = IN_CREATE | IN_DELETE | IN_MODIFY | IN_ATTRIB | IN_MOVE | IN_MOVE_SELF;
  if (events && ::inotify_add_watch(events.get(), folder.c_str(), wanted) >= 0) events_ = std::move(events);
}

std::optional<std::set<std::string>> FolderWatch::changes() {
  if (!events_) return std::nullopt;
  std::set<std::string> names;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = ::read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* next = buffer.data(); next < buffer.data() + count;) {
      inotify_event event{};
      std::memcpy(&event, next, sizeof event);
      // An event without a name means that some were lost, or that the folder itself is gone.
      if (event.len == 0) return std::nullopt;
      names.emplace(next + sizeof event);
      next += sizeof event + event.len;
    }
  }
  return names;
}

}  // namespace onnxfix
