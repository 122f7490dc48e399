#include "io/stamp.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

#include "io/data_names.h"
#include "io/data_users.h"

namespace onnxfix {

namespace fs = std::filesystem;

// A program can set the time of modification back, but not that of the last change.
std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "absent;";
  std::string stamp = fmt::format("{} {} {}.{} {}.{};", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                  status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  if (!S_ISDIR(status.st_mode)) return stamp;
  std::set<fs::path> files;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, unreadable), end;
       entry != end; entry.increment(unreadable)) {
    if (std::error_code dangling; entry->is_regular_file(dangling)) files.insert(*entry);
  }
  for (const fs::path& file : files) stamp += stamp_of(file);
  return stamp;
}

size_t size_of(const fs::path& path) {
  std::error_code absent;
  const size_t size = fs::file_size(path, absent);
  return absent ? 0 : size;
}

ModelFiles ModelFiles::survey(const std::string& path) { return with_data(path, data_locations(path)); }

ModelFiles ModelFiles::with_data(const std::string& path, const std::set<std::string>& locations) {
  ModelFiles files{stamp_of(path)};
  const auto take = [&](const std::string& location) {
    const fs::path name = fs::path(location).lexically_normal();
    if (name.is_absolute() || location.contains('\0') || std::ranges::contains(name, "..")) return false;
    const fs::path file = fs::path(path).parent_path() / name;
    if (std::error_code absent; !fs::is_regular_file(file, absent)) return false;
    files.data.push_back(name);
    files.stamp += location + stamp_of(file);
    return true;
  };
  bool lacks_data = false;
  for (const std::string& location : locations) {
    if (take(location)) continue;
    lacks_data = true;
    take(base_name(location));
  }
  if (lacks_data) std::ranges::for_each(namesake_data_files(path), take);
  return files;
}

}  // namespace onnxfix
