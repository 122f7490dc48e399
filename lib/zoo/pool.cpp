#include "zoo/pool.h"

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <set>

#include "base/parallel.h"
#include "base/text.h"

namespace onnxfix {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick{25};
/// What a worker takes for its schemas and its allocator's reserves, whatever the model.
constexpr size_t worker_overhead = size_t{96} << 20;

class Pool {
 public:
  Pool(const Workload& workload, const Budget& budget)
      : workload_(workload),
        cores_(static_cast<size_t>(budget.threads > 0 ? budget.threads : thread_count())),
        memory_(budget.memory),
        followers_(workload.tasks.size()) {
    for (size_t task = 0; task < workload.tasks.size(); ++task) {
      const std::vector<size_t>& after = workload.tasks[task].after;
      blockers_.push_back(after.size());
      for (const size_t earlier : after) followers_[earlier].push_back(task);
      if (after.empty()) ready_.insert(task);
    }
  }

  void run() {
    for (assign(); !slots_.empty();) {
      collect();
      if (Clock::now() >= next_tick_) {
        next_tick_ = Clock::now() + tick;
        watch_time();
        watch_memory();
        workload_.on_tick();
      }
      assign();  // First, so that the workers don't wait while replies are handled.
      for (const auto& [task, reply] : std::exchange(replies_, {})) workload_.on_reply(task, reply);
    }
  }

 private:
  struct Slot {
    Worker worker;
    std::optional<size_t> task;
    Clock::time_point started;
    /// Its task was too large to run beside others.
    bool is_alone = false;

    explicit Slot(const Worker::Work& work) : worker(work) {}
    bool is_idle() const { return !task; }
  };

  /// Afterwards every worker has a task.
  void assign() {
    std::erase_if(slots_,
                  [](const Slot& slot) { return slot.is_idle() && (slot.worker.has_ended() || slot.is_alone); });
    if (postponed_.empty() && !std::ranges::any_of(slots_, &Slot::is_alone)) {
      const auto idle = static_cast<size_t>(std::ranges::count_if(slots_, &Slot::is_idle));
      const size_t width = std::min(cores_, slots_.size() - idle + ready_.size());
      while (slots_.size() < width) slots_.emplace_back(workload_.work);
      for (Slot& slot : slots_) {
        if (slot.is_idle() && !ready_.empty()) start(slot, ready_, cores_ / width);
      }
    }
    std::erase_if(slots_, std::mem_fn(&Slot::is_idle));
    if (slots_.empty() && !postponed_.empty()) {
      start(slots_.emplace_back(workload_.work), postponed_, cores_);
      slots_.back().is_alone = true;
    }
  }

  static void start(Slot& slot, std::set<size_t>& queue, size_t threads) {
    slot.task = queue.extract(queue.begin()).value();
    slot.started = Clock::now();
    slot.worker.start(*slot.task, static_cast<int>(threads));
  }

  void finish(Slot& slot, Workload::Reply reply) {
    const size_t task = *std::exchange(slot.task, std::nullopt);
    replies_.emplace_back(task, std::move(reply));
    for (const size_t follower : followers_[task]) {
      if (--blockers_[follower] == 0) ready_.insert(follower);
    }
  }

  void collect() {
    std::vector<pollfd> sockets;
    for (const Slot& slot : slots_) sockets.push_back({slot.worker.descriptor(), POLLIN, 0});
    ::poll(sockets.data(), sockets.size(), tick.count());
    for (auto socket = sockets.begin(); Slot& slot : slots_) {
      if (socket++->revents == 0) continue;
      if (std::optional<std::string> reply = slot.worker.receive()) {
        finish(slot, std::move(*reply));
      } else if (slot.worker.has_ended()) {
        finish(slot, std::unexpected("the process that worked on it " + slot.worker.stop()));
      }
    }
  }

  /// A worker keeps the time limit by itself, with a better message. This is for one that can't.
  void watch_time() {
    std::erase_if(slots_, [&](Slot& slot) {
      if (slot.is_idle()) return false;
      const double allowed = workload_.tasks[*slot.task].seconds;
      if (std::chrono::duration<double>(Clock::now() - slot.started).count() < allowed * 1.1 + 2) return false;
      finish(slot, std::unexpected(fmt::format("it hung beyond the time limit of {} s; --timeout raises it", allowed)));
      return true;
    });
  }

  void watch_memory() {
    size_t total = 0;
    size_t most = 0;
    auto largest = slots_.end();
    for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
      const size_t used = slot->is_idle() ? 0 : std::max(slot->worker.memory(), worker_overhead) - worker_overhead;
      total += used;
      if (used > most) std::tie(most, largest) = std::pair(used, slot);
    }
    // Alone, a worker keeps its tensors within the limit as a single run does, and gets some room for the graph.
    if (total <= memory_ || (largest->is_alone && total - memory_ <= memory_ / 2)) return;
    if (largest->is_alone) {
      finish(*largest, std::unexpected(fmt::format("it outgrew the memory limit of {}; --max-memory raises it",
                                                   format_size(memory_))));
    } else {
      postponed_.insert(*largest->task);
    }
    slots_.erase(largest);
  }

  const Workload& workload_;
  const size_t cores_;
  const size_t memory_;
  /// By task: how many it still waits for, and which wait for it.
  std::vector<size_t> blockers_;
  std::vector<std::vector<size_t>> followers_;
  std::set<size_t> ready_;
  std::set<size_t> postponed_;
  std::list<Slot> slots_;
  std::vector<std::pair<size_t, Workload::Reply>> replies_;
  Clock::time_point next_tick_ = Clock::now() + tick;
};

}  // namespace

void run_in_workers(const Workload& workload, const Budget& budget) { Pool(workload, budget).run(); }

}  // namespace onnxfix
