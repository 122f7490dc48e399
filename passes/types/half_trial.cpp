#include "passes/types/half_trial.h"

#include <deque>
#include <ranges>

#include "exec/executor.h"
#include "ir/half_rounding.h"
#include "ir/magnitude.h"
#include "passes/types/half_drift.h"
#include "passes/types/operand_types.h"
#include "passes/types/retyping.h"
#include "verify/compare.h"
#include "verify/test_inputs.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Real data may well be bolder than the test inputs.
constexpr double headroom = 4;
constexpr int64_t enough_elements = 1024;
constexpr double smallest_normal_half = 0x1p-14;
/// Rounding a larger weight costs more than the node does, and its errors average out.
constexpr int64_t largest_rounded_weight = 1 << 14;

class Trial {
 public:
  Trial(Rewriter& rewriter, std::span<Node* const> nodes) : rewriter_(rewriter) {
    whole_.observer = [this](const Node& node, std::span<const Datum> outputs, double) {
      reached_.insert(&node);
      for (size_t i = 0; i < std::min(outputs.size(), node.outputs().size()); ++i) note(node.output(i), outputs[i]);
    };
    for (const Node* node : nodes) {
      if (!is_worth_rounding(*node)) continue;
      std::vector<const Value*> watched;
      std::ranges::remove_copy(node->inputs(), std::back_inserter(watched), nullptr);
      const size_t inputs = watched.size();
      std::ranges::remove_copy(node->outputs(), std::back_inserter(watched), nullptr);
      whole_.add(probes_.emplace_back(
          &node->graph(), watched,
          [=, this](std::span<const Datum> data, const Attributes&) { run_rounded(*node, watched, inputs, data); }));
    }
  }

  /// Says why, if the model ran on no inputs at all.
  std::string run() {
    const Graph& graph = rewriter_.model.graph();
    std::string failure;
    const auto attempt = [&](const TestInputs& inputs) {
      firings_.clear();
      try {
        for (const Value* input : required_inputs(graph)) note(input, inputs.feed.at(input->name));
        for (const auto& [name, datum] : inputs.feed) elements_fed_ += datum.is_tensor() ? datum.tensor().size() : 1;
        runs_.emplace_back(inputs.feed, whole_.run(graph, inputs.feed));
        return true;
      } catch (const Error& error) {
        failure = error.what();
        return dynamic_cast<const Invalid*>(&error) == nullptr;  // Then other sizes won't help.
      }
    };
    InputOptions options = rewriter_.request.inputs ? *rewriter_.request.inputs : InputOptions{};
    try {
      if (!options.given.empty()) attempt(make_test_inputs(graph, rewriter_.analysis, {}, options));
      options.given.clear();
      elements_fed_ = 0;
      for (uint64_t seeds = seeds_for(rewriter_.model); seeds > 0; --seeds, ++options.seed) {
        if (elements_fed_ >= enough_elements) break;
        try_test_inputs(graph, rewriter_.analysis, options, 2, attempt);
      }
      // Pixels lie between 0 and 1, where a network's terms cancel as they don't on bolder inputs.
      const auto is_image = [&](const Value* input) {
        return rewriter_.analysis.element(*input) == float32 && rewriter_.analysis.type(*input).rank() == 4;
      };
      if (required_inputs(graph).size() == 1 && is_image(required_inputs(graph).front())) {
        attempt(make_test_inputs(graph, rewriter_.analysis, {.extent = 64, .tame_integer = 1}, options));
      }
    } catch (const Unsupported& error) {
      failure = error.what();
    }
    return runs_.empty() ? failure : "";
  }

  std::span<const ReferenceRun> runs() const { return runs_; }

  /// Why the node must stay in float32, or nothing.
  std::string_view objection(const Node& node) const {
    if (!reached_.contains(&node)) return "want of inputs that reach them";
    if (const std::string_view problem = range_problem(node); !problem.empty()) return problem;
    return imprecise_.contains(&node) ? "loss of precision" : "";
  }

  /// A node that suffers from rounded inputs gains nothing if its producers round them. Where large values cancel,
  /// that goes for everything upstream that is as large.
  void spread_imprecision(std::span<Node* const> nodes) {
    std::unordered_map<const Node*, double> floors;
    for (const Node* node : nodes | std::views::reverse) {
      double biggest = 0;
      for (const Value* input : node->inputs()) biggest = std::max(biggest, largest(input));
      const bool is_origin = sensitive_.contains(node) && range_problem(*node).empty();
      if (!is_origin && !floors.contains(node)) continue;
      const double floor = is_origin ? std::max(biggest / 4, 4 * largest(node->output())) : floors[node];
      imprecise_.insert(node);
      for (const Value* input : node->inputs()) {
        if (!input || !input->producer() || (!is_origin && largest(input) < floor)) continue;
        double& known = floors.try_emplace(input->producer(), floor).first->second;
        known = std::min(known, floor);
      }
    }
  }

 private:
  double largest(const Value* value) const {
    const auto found = largest_.find(value);
    return found == largest_.end() ? 0 : found->second;
  }

  std::string_view range_problem(const Node& node) const {
    for (const auto values : {node.inputs(), node.outputs()}) {
      for (const Value* value : values) {
        if (largest(value) * headroom > largest_half) return "overflow";
        if (largest(value) > 0 && largest(value) < smallest_normal_half) return "underflow";
      }
    }
    return "";
  }

  void note(const Value* value, const Datum& datum) {
    if (value && is_float32(datum)) largest_[value] = std::max(largest(value), largest_magnitude(datum.tensor()));
  }

  bool is_worth_rounding(const Node& node) const {
    const auto is_large_weight = [&](const Value* input) {
      const LiteralRef constant = input ? rewriter_.analysis.facts(*input).constant : nullptr;
      return constant && element_count(constant->shape()) > largest_rounded_weight;
    };
    return node.subgraphs().empty() && std::ranges::none_of(node.inputs(), is_large_weight) &&
           !is_any_of(node, {"Reshape", "Transpose", "Concat", "Squeeze", "Unsqueeze", "Flatten", "Identity", "Relu"});
  }

  void run_rounded(const Node& node, std::span<const Value* const> watched, size_t inputs,
                   std::span<const Datum> data) {
    constexpr int most_firings = 32;  // In a loop.
    if (firings_[&node]++ >= most_firings || sensitive_.contains(&node)) return;
    Bindings rounded;
    for (size_t i = 0; i < inputs; ++i) {
      rounded[watched[i]] = is_float32(data[i]) ? rounded_to_half(data[i].tensor()) : data[i];
    }
    // Stricter than verification, which sees other values.
    const Tolerance tolerance{.relative = 4 * epsilon(float16), .scaled = 2 * epsilon(float16)};
    try {
      const std::vector<Datum> results = single_.evaluate(watched.subspan(inputs), rounded);
      for (size_t i = 0; i < results.size(); ++i) {
        if (compare(results[i], data[inputs + i], tolerance).mismatch) sensitive_.insert(&node);
      }
    } catch (const Invalid&) {
      sensitive_.insert(&node);
    }
  }

  Rewriter& rewriter_;
  Executor whole_;
  Executor single_;
  std::deque<Probe> probes_;
  std::unordered_map<const Node*, int> firings_;
  std::vector<ReferenceRun> runs_;
  int64_t elements_fed_ = 0;

  std::unordered_set<const Node*> reached_;
  std::unordered_map<const Value*, double> largest_;
  std::unordered_set<const Node*> sensitive_;
  std::unordered_set<const Node*> imprecise_;
};

}  // namespace

void try_in_half(Rewriter& rewriter, HalfChoice& choice) {
  Trial trial(rewriter, choice.nodes);
  choice.failure = trial.run();
  if (!choice.failure.empty()) choice.nodes.clear();
  trial.spread_imprecision(nodes_within(rewriter.model.graph()));
  std::erase_if(choice.nodes, [&](const Node* node) {
    const std::string_view objection = trial.objection(*node);
    if (!objection.empty()) choice.kept[std::string(objection)].push_back(node);
    return !objection.empty();
  });
  limit_drift(rewriter.model, trial.runs(), choice);
}

}  // namespace onnxfix
