#include "base/budget.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {

struct Account {
  using Clock = std::chrono::steady_clock;

  Budget budget;
  Clock::time_point start = Clock::now();
  std::atomic<size_t> claimed = 0;
};

namespace {

thread_local std::shared_ptr<Account> account_of_thread;

size_t available_memory() {
  auto available = static_cast<size_t>(::sysconf(_SC_PHYS_PAGES) * ::getpagesize());
  for (const char* cgroup_file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(cgroup_file) >> limit) available = std::min(available, limit);
  }
  return available;
}

}  // namespace

size_t Budget::default_memory() {
  static const size_t half = available_memory() / 2;
  return half;
}

BudgetScope::BudgetScope(const Budget& budget) : BudgetScope(std::make_shared<Account>(budget)) {}

BudgetScope::BudgetScope(std::shared_ptr<Account> account)
    : outer_(std::exchange(account_of_thread, std::move(account))) {}

BudgetScope::~BudgetScope() { account_of_thread = std::move(outer_); }

std::shared_ptr<Account> current_account() { return account_of_thread; }

int thread_limit() { return account_of_thread ? account_of_thread->budget.threads : 0; }

void check_deadline() {
  const Account* account = account_of_thread.get();
  if (!account) return;
  const std::chrono::duration<double> spent = Account::Clock::now() - account->start;
  if (spent.count() > account->budget.seconds) {
    throw LimitExceeded("the time limit of {} s has passed; --timeout raises it", account->budget.seconds);
  }
}

MemoryClaim::MemoryClaim(size_t bytes) : account_(account_of_thread), bytes_(bytes) {
  if (!account_) return;
  const size_t allowed = account_->budget.memory;
  if (bytes <= allowed) {
    if (account_->claimed.fetch_add(bytes) <= allowed - bytes) return;
    account_->claimed -= bytes;
  }
  throw LimitExceeded("{} more would pass the memory limit of {}; --max-memory raises it", format_size(bytes),
                      format_size(allowed));
}

MemoryClaim::~MemoryClaim() {
  if (account_) account_->claimed -= bytes_;
}

}  // namespace onnxfix
