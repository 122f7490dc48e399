#pragma once

#include <cstdint>
#include <functional>
#include <future>

#include "base/budget.h"

namespace onnxfix {

/// Calls `body(begin, end)` on all cores, for disjoint ranges that cover [0, count). `cost` is roughly the
/// number of arithmetic operations for one item: work too small to repay a thread runs on the caller's.
void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body);

/// Runs both, side by side if a core is free, and passes on an exception from either.
void parallel_invoke(const std::function<void()>& first, const std::function<void()>& second);

/// How many the current job may use.
int thread_count();

/// Starts `work` on a thread of its own. On one core it runs only if, and when, its result is asked for.
template <class Work>
auto in_background(Work work) {
  return std::async(thread_count() > 1 ? std::launch::async : std::launch::deferred,
                    [account = current_account(), work = std::move(work)] {
                      const BudgetScope scope(account);
                      return work();
                    });
}

}  // namespace onnxfix
