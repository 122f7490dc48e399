#pragma once

#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "base/budget.h"
#include "zoo/worker.h"

namespace onnxfix {

/// Tasks to spread over worker processes. A worker lasts for many tasks, since its start costs more than a small model.
struct Workload {
  struct Task {
    /// Some time after this, the worker counts as hung.
    double seconds = 0;
    /// Earlier tasks that must be over first.
    std::vector<size_t> after;
  };
  /// What `work` returned, or else what became of the worker.
  using Reply = std::expected<std::string, std::string>;

  std::vector<Task> tasks;
  Worker::Work work;
  /// Called once for each task.
  std::function<void(size_t task, const Reply&)> on_reply;
  /// Called many times a second.
  std::function<void()> on_tick = [] {};
};

/// Does all tasks within the budget's cores and memory. When the workers together outgrow it, the largest is
/// stopped, and its task starts again once it can have the memory to itself.
void run_in_workers(const Workload& workload, const Budget& budget);

}  // namespace onnxfix
