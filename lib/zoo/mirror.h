#pragma once

// What a batch does for its output folder, apart from the models themselves.

#include <span>

#include "zoo/task.h"

namespace onnxfix {

/// Throws UsageError if a file of the mirror would take the place of one that the batch reads.
void protect_inputs(const Batch& batch, const Tree& tree);

/// A private folder may be all that protects its files, so its counterpart in the mirror is made private before them.
void create_private_folders(const Batch& batch, const Tree& tree);

/// Those of the tree's other files that are this shard's and not yet in the mirror. `tasks` are those of all shards:
/// their data files go with them, and are never copied or overwritten as they are.
std::vector<Tree::File> files_to_copy(const Batch& batch, const Tree& tree, std::span<const Task> tasks);

/// Throws FileError if the mirror's disk can't take what is still to do.
void check_space(const Batch& batch, std::span<const Task> tasks, std::span<const Tree::File> copies);

/// Returns a result for each file that could not be copied.
std::vector<Result> copy_files(const Batch& batch, std::span<const Tree::File> files);

}  // namespace onnxfix
