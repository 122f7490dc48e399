#include "base/budget.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace onnxfix {
namespace {

using Clock = std::chrono::steady_clock;

struct State {
  Budget budget;
  Clock::time_point start = Clock::now();
  std::atomic<size_t> claimed = 0;
};

State& state() {
  static State instance;
  return instance;
}

}  // namespace

size_t Budget::default_memory() {
  auto available = static_cast<size_t>(::sysconf(_SC_PHYS_PAGES) * ::getpagesize());
  for (const char* cgroup_file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(cgroup_file) >> limit) available = std::min(available, limit);
  }
  return available / 2;
}

void set_budget(const Budget& budget) {
  state().budget = budget;
  state().start = Clock::now();
  limit_threads(budget.threads);
}

void check_deadline() {
  const double allowed = state().budget.seconds;
  if (std::chrono::duration<double>(Clock::now() - state().start).count() > allowed) {
    throw LimitExceeded("the time limit of {} s has passed; --timeout raises it", allowed);
  }
}

MemoryClaim::MemoryClaim(size_t bytes) : bytes_(bytes) {
  const size_t allowed = state().budget.memory;
  if (bytes <= allowed) {
    if (state().claimed.fetch_add(bytes) <= allowed - bytes) return;
    state().claimed -= bytes;
  }
  throw LimitExceeded("{} more would pass the memory limit of {}; --max-memory raises it", format_size(bytes),
                      format_size(allowed));
}

MemoryClaim::~MemoryClaim() { state().claimed -= bytes_; }

}  // namespace onnxfix
