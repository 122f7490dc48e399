#pragma once

#include <cstddef>

namespace onnxfix {

/// What one job may use. The budget belongs to the process: a zoo runs each model in a worker of its own.
struct Budget {
  double seconds = 600;
  /// For all tensors that are alive at once. Weights that stay on disk don't count.
  size_t memory = default_memory();
  /// 0 means every core that the process may use.
  int threads = 0;

  /// Half of what the container, or else the machine, has.
  static size_t default_memory();
};

/// Puts a budget in force, and starts its clock.
void set_budget(const Budget& budget);

/// Throws LimitExceeded once the time is up. Cheap enough for any loop whose body takes a microsecond.
void check_deadline();

/// Counts bytes against the budget for as long as it lives. Throws LimitExceeded if they don't fit.
class MemoryClaim {
 public:
  explicit MemoryClaim(size_t bytes);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

 private:
  size_t bytes_;
};

}  // namespace onnxfix
