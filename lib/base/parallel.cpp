#include "base/parallel.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace onnxfix {
namespace {

int core_count() {
  return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

/// Runs `work` where the tasks that it starts get no more threads than the job may use.
void within_thread_limit(const std::function<void()>& work) {
  const int threads = thread_count();
  if (threads == core_count()) return work();
  static std::mutex mutex;
  static std::map<int, tbb::task_arena> arenas;
  std::unique_lock lock(mutex);
  tbb::task_arena& arena = arenas.try_emplace(threads, threads).first->second;
  lock.unlock();
  arena.execute(work);
}

/// Any thread may pick up a task, so each task brings its job's account along.
auto charged_to_this_job(const auto& task) {
  return [account = current_account(), &task](const auto&... arguments) {
    const BudgetScope scope(account);
    task(arguments...);
  };
}

}  // namespace

// TBB steals work, so a core that another process keeps busy delays nothing. OpenMP would wait for it.
void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
  constexpr int64_t operations_per_task = 50'000;
  const int64_t grain = std::max<int64_t>(1, operations_per_task / std::max<int64_t>(1, cost));
  if (count <= 0) return;
  if (count < 2 * grain || thread_count() == 1) return body(0, count);
  using Range = tbb::blocked_range<int64_t>;
  const auto run_range = [&](const Range& range) { body(range.begin(), range.end()); };
  const auto task = charged_to_this_job(run_range);
  within_thread_limit([&] { tbb::parallel_for(Range(0, count, static_cast<size_t>(grain)), task); });
}

void parallel_invoke(const std::function<void()>& first, const std::function<void()>& second) {
  if (thread_count() == 1) {
    first();
    second();
    return;
  }
  const auto first_task = charged_to_this_job(first);
  const auto second_task = charged_to_this_job(second);
  within_thread_limit([&] { tbb::parallel_invoke(first_task, second_task); });
}

int thread_count() { return thread_limit() > 0 ? std::min(thread_limit(), core_count()) : core_count(); }

}  // namespace onnxfix
