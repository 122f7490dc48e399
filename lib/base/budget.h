#pragma once

// The limits of one job on time, memory and threads.
//
//   const BudgetScope scope({.seconds = 10});
//   ...  // check_deadline() and MemoryClaim now answer to it, also in the threads that parallel.h starts from here.
//
// Jobs in one process don't share anything. Outside a scope there are no limits.

#include <cstddef>
#include <memory>

namespace onnxfix {

struct Budget {
  double seconds = 600;
  /// For all tensors that are alive at once. Weights that stay on disk don't count.
  size_t memory = default_memory();
  /// 0 means every core that the process may use.
  int threads = 0;

  /// Half of what the container, or else the machine, has.
  static size_t default_memory();
};

/// A budget, with what one job has used of it.
struct Account;

/// Charges this thread's work to a job for as long as it lives.
class BudgetScope {
 public:
  /// Starts a job, and its clock.
  explicit BudgetScope(const Budget& budget);
  /// Joins the job of another thread.
  explicit BudgetScope(std::shared_ptr<Account> account);
  BudgetScope(const BudgetScope&) = delete;
  BudgetScope& operator=(const BudgetScope&) = delete;
  ~BudgetScope();

 private:
  std::shared_ptr<Account> outer_;
};

/// That of the job which this thread works for. Null outside a scope.
std::shared_ptr<Account> current_account();

/// The `threads` of the current budget.
int thread_limit();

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
  /// A tensor may outlive its job, or be freed by another thread.
  std::shared_ptr<Account> account_;
  size_t bytes_;
};

}  // namespace onnxfix
