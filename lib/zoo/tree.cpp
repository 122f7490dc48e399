#include "zoo/tree.h"

#include <set>

#include "base/text.h"
#include "io/paths.h"
#include "zoo/pattern.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// Only extensions that nothing else has: most .json and .pbtxt files in a zoo are no models.
bool is_model_name(const fs::path& name) {
  static const std::set<std::string> extensions{".onnx", ".onnxtxt", ".onnxtext", ".onnxjson"};
  // macOS leaves the attributes of x.onnx in ._x.onnx.
  return extensions.contains(lower_case(name.extension().string())) && !name.string().starts_with("._");
}

/// The Hugging Face cache links REPOSITORY/snapshots/REVISION/FILE to REPOSITORY/blobs/HASH.
bool is_cache_link(const fs::path& link, const fs::path& target) {
  return target.parent_path().filename() == "blobs" &&
         lies_within(real_name(link), target.parent_path().parent_path() / "snapshots");
}

class Walk {
 public:
  explicit Walk(const Batch& batch) : batch_(batch), mirror_(batch.mirror.empty() ? "" : real_path(batch.mirror)) {}

  void add(const std::string& input) {
    std::error_code absent;
    if (fs::is_directory(input, absent)) {
      root_ = real_path(input);
      if (visited_.insert(root_).second) list(input, "");
    } else if (root_ = working_folder_; !is_excluded(input)) {
      tree_.models.push_back({input, fs::path(input).lexically_normal()});
    }
  }

  Tree finish() && {
    if (tree_.models.empty() && excluded_ == 0) {
      throw UsageError("there is no .onnx file in {}", quoted_list(batch_.inputs));
    }
    if (tree_.models.empty()) tree_.notes.emplace_back("no model is left after the exclusions");
    for (Tree::File& file : tree_.models) {
      // Annotations find their file only by its plain path.
      if (file.path.starts_with("./") && file.path.size() > 2 && file.path[2] != '/') file.path.erase(0, 2);
    }
    std::ranges::sort(tree_.models, {}, &Tree::File::path);
    drop_repeats();
    return std::move(tree_);
  }

 private:
  bool is_excluded(const fs::path& path) {
    const bool excluded = std::ranges::any_of(batch_.options.exclude, [&](const std::string& pattern) {
      return matches(pattern, path, root_) || (is_anchored(pattern) && matches(pattern, path, working_folder_));
    });
    excluded_ += excluded;
    return excluded;
  }

  void list(const fs::path& folder, const fs::path& relative) {
    std::vector<fs::directory_entry> entries;
    try {
      entries.assign(fs::directory_iterator(folder), {});
    } catch (const fs::filesystem_error& error) {
      tree_.models.push_back(
          {folder, relative, fmt::format("can't list {}: {}", folder.string(), error.code().message())});
    }
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      if (is_excluded(entry)) continue;
      const fs::path name = entry.path().filename();
      std::error_code dangling;
      if (entry.is_directory(dangling)) {
        if (!name.string().starts_with('.') && should_enter(entry)) list(entry, relative / name);
      } else if (is_model_name(name)) {
        tree_.models.push_back({entry.path(), relative / name});
      } else if (batch_.options.copy_rest && !mirror_.empty() && entry.is_regular_file(dangling) &&
                 should_copy(entry)) {
        tree_.rest.push_back({entry.path(), relative / name});
      }
    }
  }

  bool pass_over(const fs::path& path, std::string_view reason) {
    tree_.notes.push_back(fmt::format("passed over {}: {}", path.string(), reason));
    return false;
  }

  bool should_enter(const fs::directory_entry& folder) {
    const fs::path real = real_path(folder);
    if (real == mirror_) return false;
    if (folder.is_symlink()) {
      if (lies_within(real, root_) || lies_within(root_, real) || lies_within(real, mirror_) ||
          visited_.contains(real)) {
        return pass_over(folder, "it is a link back into the tree");
      }
      if (batch_.in_place) return pass_over(folder, "it is a link out of the tree; name it to have it changed");
    }
    return visited_.insert(real).second;
  }

  /// A link must not carry a private file from elsewhere into the output.
  bool should_copy(const fs::path& file) {
    if (const std::string name = file.filename(); name.starts_with('.') && name.contains(".onnxfix-")) return false;
    const fs::path real = real_path(file);
    return lies_within(real, root_) || is_cache_link(file, real) || pass_over(file, "a link leads it out of the tree");
  }

  /// A file may be named twice. In place, a link to another of the models is repaired with that one, and stays a link.
  void drop_repeats() {
    if (!batch_.mirror.empty()) return;
    std::set<fs::path> names;
    std::erase_if(tree_.models, [&](const Tree::File& file) { return !names.insert(real_name(file.path)).second; });
    if (!batch_.in_place) return;
    std::erase_if(tree_.models, [&](const Tree::File& file) {
      std::error_code absent;
      return fs::is_symlink(file.path, absent) && fs::exists(file.path, absent) && names.contains(real_path(file.path));
    });
  }

  const Batch& batch_;
  const fs::path mirror_;
  const fs::path working_folder_ = fs::current_path();
  fs::path root_;
  std::set<fs::path> visited_;
  size_t excluded_ = 0;
  Tree tree_;
};

}  // namespace

Tree find_files(const Batch& batch) {
  Walk walk(batch);
  for (const std::string& input : batch.inputs) walk.add(input);
  return std::move(walk).finish();
}

}  // namespace onnxfix
