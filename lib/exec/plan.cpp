#include "exec/plan.h"

#include <numeric>

#include <deque>
#include <ranges>
#include "base/flat_map.h"
#include "exec/kernel_table.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

using Slot = Plan::Slot;
using Step = Plan::Step;

class Planner {
 public:
  Planner(Plan& plan, const Plan::Request& request) : plan_(plan), request_(request) {}

  void plan() {
    for (const Value* target : request_.targets) plan_.targets.push_back(slot(target));
    for (const Probe* probe : request_.probes) {
      Step& step = steps_.emplace_back(Step{.probe = probe});
      for (const Value* value : probe->watched) step.reads.push_back(slot(value));
    }
    // The list of values grows as their producers are added.
    for (Slot next = 0; next < plan_.values.size(); ++next) add_producer(next);
    order();
    release_early();
  }

 private:
  Slot slot(const Value* value) {
    if (!value) return Plan::omitted;
    const auto [entry, is_new] = plan_.slots.try_emplace(value, plan_.values.size());
    if (is_new) {
      plan_.values.push_back(value);
      if (request_.is_given(*value)) plan_.given.push_back(entry->second);
    }
    return entry->second;
  }

  void add_producer(Slot result) {
    const Value& value = *plan_.values[result];
    const Node* node = value.producer();
    if (!node || request_.is_given(value)) return;
    const auto [entry, is_new] = step_of_.try_emplace(node, steps_.size());
    if (is_new) {
      Step step{
          .node = node, .kernel = find_kernel(*node), .writes = std::vector(node->outputs().size(), Plan::omitted)};
      for (const Value* input : node->inputs()) step.reads.push_back(slot(input));
      for (const Graph* subgraph : node->subgraphs()) {
        for (const Value* captured : request_.captures(*subgraph)) step.reads.push_back(slot(captured));
      }
      steps_.push_back(std::move(step));
    }
    steps_[entry->second].writes[value.index()] = result;
  }

  /// Each node after what it reads, by a depth-first search. A probe runs as soon as it can.
  void order() {
    std::vector<size_t> producer(plan_.values.size(), Plan::omitted);
    for (size_t index = 0; index < steps_.size(); ++index) {
      for (const Slot written : steps_[index].writes) {
        if (written != Plan::omitted) producer[written] = index;
      }
    }
    const auto source = [&](Slot read) { return read == Plan::omitted ? read : producer[read]; };

    enum class State : uint8_t { waiting, open, done };
    std::vector states(steps_.size(), State::waiting);
    std::vector<size_t> position(steps_.size());
    size_t placed = 0;
    for (const size_t root : roots()) {
      std::vector<std::pair<size_t, size_t>> stack;  // A step, and how many of its reads have been followed.
      if (states[root] == State::waiting) stack.emplace_back(root, 0);
      while (!stack.empty()) {
        auto& [index, followed] = stack.back();
        states[index] = State::open;
        if (followed == steps_[index].reads.size()) {
          states[index] = State::done;
          position[index] = ++placed;
          stack.pop_back();
        } else if (const size_t next = source(steps_[index].reads[followed++]); next != Plan::omitted) {
          if (states[next] == State::open) throw Invalid("{} depends on its own output", location(*steps_[next].node));
          if (states[next] == State::waiting) stack.emplace_back(next, 0);
        }
      }
    }
    for (size_t probe = 0; probe < request_.probes.size(); ++probe) {
      for (const Slot read : steps_[probe].reads) {
        if (source(read) != Plan::omitted) position[probe] = std::max(position[probe], position[source(read)]);
      }
    }
    std::vector<std::pair<size_t, size_t>> sequence;
    for (size_t i = 0; i < steps_.size(); ++i) sequence.emplace_back(2 * position[i] + (i < request_.probes.size()), i);
    std::ranges::sort(sequence);
    plan_.steps.reserve(steps_.size());
    for (const size_t index : sequence | std::views::values) plan_.steps.push_back(std::move(steps_[index]));
  }

  /// The nodes' steps in file order: exporters write an order that keeps few values alive.
  std::vector<size_t> roots() const {
    std::vector<std::pair<size_t, size_t>> by_id;
    for (size_t i = request_.probes.size(); i < steps_.size(); ++i) by_id.emplace_back(steps_[i].node->id(), i);
    std::ranges::sort(by_id);
    return {std::from_range, by_id | std::views::values};
  }

  void release_early() {
    std::vector needed_later(plan_.values.size(), false);
    for (const Slot target : plan_.targets) needed_later[target] = true;
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
      for (const Slot read : step->reads) {
        if (read == Plan::omitted || needed_later[read]) continue;
        needed_later[read] = true;
        step->releases.push_back(read);
      }
    }
  }

  Plan& plan_;
  const Plan::Request& request_;
  /// The probes, then the nodes.
  std::deque<Step> steps_;
  FlatMap<const Node*, size_t> step_of_;
};

}  // namespace

Plan::Plan(const Request& request) { Planner(*this, request).plan(); }

}  // namespace onnxfix
