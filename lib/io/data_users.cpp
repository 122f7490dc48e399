#include "io/data_users.h"

#include <map>
#include <mutex>
#include <ranges>

#include "base/budget.h"
#include "io/folder_watch.h"
#include "io/model_file.h"
#include "io/paths.h"
#include "io/stamp.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// What the models that lie directly in one folder use.
class FolderIndex {
 public:
  explicit FolderIndex(fs::path folder) : folder_(std::move(folder)) {}

  /// Reads the files that are new or have changed.
  void refresh() {
    if (auto changed = watch_ ? watch_->changes() : std::nullopt) {
      unchecked_.merge(*changed);
    } else {
      doubt_every_file();
    }
    for (; !unchecked_.empty(); unchecked_.erase(unchecked_.begin())) update(*unchecked_.begin());
  }

  std::set<fs::path> users_of(const fs::path& file) const {
    const auto found = users_.find(file);
    return found == users_.end() ? std::set<fs::path>{} : found->second;
  }

 private:
  struct Entry {
    std::string stamp;
    std::set<fs::path> uses;
  };

  void doubt_every_file() {
    // A watch takes milliseconds to close, so it pays only for a large folder that is asked about again.
    constexpr size_t worth_watching = 32;
    watch_.reset();
    if (entries_.size() >= worth_watching && ++listings_ > 3) watch_.emplace(folder_);
    unchecked_.insert_range(entries_ | std::views::keys);
    std::error_code unreadable;
    for (const fs::path& entry : fs::directory_iterator(folder_, unreadable)) unchecked_.insert(entry.filename());
  }

  void update(const std::string& name) {
    check_deadline();
    const fs::path path = folder_ / name;
    std::error_code absent;
    Entry now{fs::is_regular_file(path, absent) ? stamp_of(path) : ""};
    Entry& known = entries_[name];
    if (now.stamp == known.stamp) return;
    for (const std::string& location : now.stamp.empty() ? std::set<std::string>{} : data_locations(path.string())) {
      // Through a link a model needs both the link and its target.
      now.uses.insert({real_name(folder_ / location), real_path(folder_ / location)});
    }
    for (const fs::path& file : known.uses) users_[file].erase(path);
    for (const fs::path& file : now.uses) users_[file].insert(path);
    known = std::move(now);
  }

  fs::path folder_;
  std::optional<FolderWatch> watch_;
  size_t listings_ = 0;
  std::set<std::string> unchecked_;
  std::map<std::string, Entry> entries_;
  std::map<fs::path, std::set<fs::path>> users_;
};

/// Asks the process's index of one folder. Only the latest few are kept, since each may hold a descriptor.
std::set<fs::path> users_in(const fs::path& folder, const fs::path& file, bool refresh) {
  constexpr size_t most_kept = 16;
  static std::mutex mutex;
  static std::map<fs::path, FolderIndex> indexes;
  static std::vector<fs::path> by_last_use;
  const std::scoped_lock lock(mutex);
  std::erase(by_last_use, folder);
  by_last_use.push_back(folder);
  if (by_last_use.size() > most_kept) {
    indexes.erase(by_last_use.front());
    by_last_use.erase(by_last_use.begin());
  }
  const auto [entry, is_new] = indexes.try_emplace(folder, folder);
  if (refresh || is_new) entry->second.refresh();
  return entry->second.users_of(file);
}

}  // namespace

std::set<std::string> data_locations(const Model& model) {
  std::set<std::string> locations;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) locations.insert(literal.external->location());
  });
  return locations;
}

std::set<std::string> data_locations(const std::string& path) {
  const std::unique_ptr<Model> model = peek_at_model(path);
  return model ? data_locations(*model) : std::set<std::string>{};
}

std::set<fs::path> DataUsers::of(const fs::path& file) {
  const fs::path name = real_name(file);
  std::set<fs::path> folders{folder_, folder_.parent_path()};
  for (fs::path above = name; above.has_relative_path() && lies_within(above = above.parent_path(), folder_);) {
    folders.insert(above);
  }
  std::set<fs::path> users;
  for (const fs::path& near : folders) users.merge(users_in(near, name, refreshed_.insert(near).second));
  return users;
}

}  // namespace onnxfix
