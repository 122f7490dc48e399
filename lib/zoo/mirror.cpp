#include "zoo/mirror.h"

#include <fcntl.h>

#include <array>
#include <set>

#include "base/text.h"
#include "io/paths.h"
#include "io/staged_file.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

fs::path in_mirror(const Batch& batch, const Tree::File& file) { return fs::path(batch.mirror) / file.relative; }

bool is_copied(const fs::path& source, const fs::path& copy) {
  std::error_code absent;
  return fs::is_regular_file(copy, absent) && size_of(source) == size_of(copy) &&
         fs::last_write_time(source, absent) == fs::last_write_time(copy, absent);
}

void copy_one(const std::string& source, const std::string& destination) {
  const fs::file_time_type modified = fs::last_write_time(source);
  write_file({.path = destination,
              .content = FileImage({Bytes::map(source)}),
              .readers = Readers(std::array{source}),
              .copy_of = source,
              .permissions = fs::status(source).permissions() | fs::perms::owner_write});
  fs::last_write_time(destination, modified);
}

}  // namespace

void protect_inputs(const Batch& batch, const Tree& tree) {
  std::set<fs::path> inputs;
  for (const auto* files : {&tree.models, &tree.rest}) {
    for (const Tree::File& file : *files) inputs.insert({real_name(file.path), real_path(file.path)});
  }
  for (const auto* files : {&tree.models, &tree.rest}) {
    for (const Tree::File& file : *files) {
      if (!inputs.contains(real_name(in_mirror(batch, file)))) continue;
      throw UsageError("the output for {} would replace the input {}; choose another folder", file.path,
                       in_mirror(batch, file).string());
    }
  }
}

void create_private_folders(const Batch& batch, const Tree& tree) {
  std::set<fs::path> folders{""};
  for (const auto* files : {&tree.models, &tree.rest}) {
    for (const Tree::File& file : *files) {
      for (fs::path above = file.relative; above.has_relative_path();) folders.insert(above = above.parent_path());
    }
  }
  for (const fs::path& relative : folders) {
    const fs::path source = batch.inputs.front() / relative;
    const fs::path copy = batch.mirror / relative;
    const Readers readers(std::array{source.string()});
    if (std::error_code absent; readers.is_everyone() || fs::exists(copy, absent)) continue;
    create_folder(copy);
    readers.limit_new(Descriptor(::open(copy.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  }
}

std::vector<Tree::File> files_to_copy(const Batch& batch, const Tree& tree, std::span<const Task> tasks) {
  if (tree.rest.empty()) return {};
  std::set<fs::path> of_models;
  for (const Task& task : tasks) {
    of_models.insert(real_path(task.file.path));
    for (const std::string& location : task.source.data) of_models.insert(real_path(task.beside_input(location)));
    for (const std::string& location : task.old_output.data) of_models.insert(real_path(task.beside_output(location)));
  }
  std::vector<Tree::File> files;
  std::ranges::copy_if(tree.rest, std::back_inserter(files), [&](const Tree::File& file) {
    const fs::path copy = in_mirror(batch, file);
    return batch.options.shard.holds(file.relative) && !of_models.contains(real_path(file.path)) &&
           !of_models.contains(real_path(copy)) && !is_copied(file.path, copy);
  });
  return files;
}

void check_space(const Batch& batch, std::span<const Task> tasks, std::span<const Tree::File> copies) {
  std::set<fs::path> counted;
  size_t needed = 0;
  const auto count = [&](const fs::path& source, const fs::path& destination) {
    if (counted.insert(destination).second) needed += size_of(source) - std::min(size_of(source), size_of(destination));
  };
  for (const Tree::File& file : copies) count(file.path, in_mirror(batch, file));
  for (const Task& task : tasks) {
    if (task.result) continue;
    count(task.file.path, task.output);
    for (const std::string& location : task.source.data)
      count(task.beside_input(location), task.beside_output(location));
  }
  std::error_code unknown;
  if (const fs::space_info disk = fs::space(batch.mirror, unknown); disk.capacity > 0 && needed > disk.available) {
    throw FileError("the output needs about {}, and the disk of {} has {} free", format_size(needed), batch.mirror,
                    format_size(disk.available));
  }
}

std::vector<Result> copy_files(const Batch& batch, std::span<const Tree::File> files) {
  std::vector<Result> failures;
  for (const Tree::File& file : files) {
    try {
      const BudgetScope scope(batch.budget);
      copy_one(file.path, in_mirror(batch, file));
    } catch (const std::runtime_error& error) {
      failures.push_back({.input = file.path, .output = in_mirror(batch, file), .error = error.what()});
    }
  }
  return failures;
}

}  // namespace onnxfix
