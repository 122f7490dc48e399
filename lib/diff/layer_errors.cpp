// Quantizers rename values, fuse a Relu into the node before it, and spell one op as four. So the two graphs are paired
// while the reduced one runs. Each of its values has a few candidates in the reference: the value of the same name, and
// the results of the same op on the same operands. Of those it stands for the one that it is closest to.
//
//   reference:   c = Conv(x, w)    r = Relu(c)
//   QDQ:         t = Conv(x, DQ(w))    u = DQ(Q(t))       t stands for c, and u for r, since Q cuts off at 0
//   QOperator:   q = QLinearConv(Q(x), ...)               q, with its scale, stands for r
//   dynamic:     m = Mul(Cast(ConvInteger(...)), scale)   m stands for c
//
// A layer counts as the next one sees it: what a DQ or a Cast makes of a value replaces the earlier measurement.

#include "diff/layer_errors.h"

#include <ranges>
#include <unordered_set>

#include "diff/real_values.h"
#include "exec/executor.h"
#include "ir/walk.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

using Candidates = std::vector<const Value*>;

/// 2 for a quantized model, 1 for one with 16-bit floats, and otherwise 0.
int reduction_of(const Model& model) {
  const std::vector<Node*> nodes = nodes_within(model.graph());
  if (std::ranges::any_of(nodes, [](const Node* node) { return has_trait(*node, Trait::quantized); })) return 2;
  Analysis analysis;
  const auto is_narrow = [&](const Node* node) {
    return node->output() && is_narrow_float(analysis.element(*node->output()));
  };
  return std::ranges::any_of(nodes, is_narrow) ? 1 : 0;
}

/// The result of the Relu or Clip that alone reads the value, if one does. A quantizer's range can do its work.
const Value* activation_of(const Value& value) {
  if (value.uses().size() != 1 || value.is_output()) return nullptr;
  const Node& reader = *value.uses().front().node;
  return reader.is_any_of({"Relu", "Clip"}) ? reader.output() : nullptr;
}

/// The values of the reference model's run that depend on its inputs.
class PreciseRun {
 public:
  PreciseRun(const Graph& graph, const Feed& feed, uint64_t seed) {
    for (const Value* input : graph.inputs()) {
      if (feed.contains(input->name)) keep(*input, feed.at(input->name));
    }
    Executor executor(seed);
    executor.observer = [&](const Node& node, std::span<const Datum> data, double) {
      const auto varies = [&](const Value* value) { return varying_.contains(value); };
      if (&node.graph() != &graph || std::ranges::none_of(dependencies(node), varies)) return;
      for (const auto [output, datum] : std::views::zip(node.outputs(), data)) {
        if (output) keep(*output, datum);
      }
    };
    executor.run(graph, feed);
  }

  /// In the order in which they were computed.
  std::vector<const Value*> values;

  /// Null unless it is a float tensor with elements.
  const Tensor* data(const Value& value) const { return data_.contains(&value) ? &data_.at(&value) : nullptr; }

  /// onnxruntime's quantizer adds to a name where it changes the value's form.
  const Value* named(std::string_view name) const {
    for (const std::string_view suffix : {"", "_quantized", "_QuantizeLinear_Input"}) {
      const auto found =
          name.ends_with(suffix) ? by_name_.find(name.substr(0, name.size() - suffix.size())) : by_name_.end();
      if (found != by_name_.end()) return found->second;
    }
    return nullptr;
  }

 private:
  void keep(const Value& value, const Datum& datum) {
    varying_.insert(&value);
    by_name_[value.name] = &value;
    if (!datum.is_tensor() || !is_float(datum.tensor().type()) || datum.tensor().size() == 0) return;
    values.push_back(&value);
    data_.emplace(&value, datum.tensor());
  }

  std::unordered_set<const Value*> varying_;
  std::unordered_map<std::string_view, const Value*> by_name_;
  std::unordered_map<const Value*, Tensor> data_;
};

/// Watches the run of the reduced model.
class LayerMeter {
 public:
  explicit LayerMeter(const PreciseRun& reference) : reference_(reference) {}

  void pair(const Value& reduced, const Value& original) { origins_[&reduced] = &original; }

  void observe(const Node& node, const Value& output, const Tensor& data) {
    Candidates candidates = same_op_on_same_operands(node, output.index());
    if (follow_integer_product(node, output, candidates)) return;
    const Value* converted = only_converts(node) && output.index() == 0 ? origin_of(node.input(0)) : nullptr;
    if (converted) candidates.push_back(converted);
    if (const Value* namesake = reference_.named(output.name)) candidates.insert(candidates.begin(), namesake);
    if (candidates.empty()) return;
    origins_[&output] = converted ? converted : candidates.front();

    // What a Q gives is measured where a DQ or a quantized op has read it.
    const bool is_halfway = converted && !is_float(data.type());
    const std::optional<Tensor> numbers = is_halfway ? std::nullopt : real_numbers(output, data, analysis_);
    if (!numbers) return;
    if (has_trait(node, Trait::quantized)) add_activations(candidates);
    measure(output, *numbers, candidates, converted != nullptr);
  }

  std::vector<LayerError> layers() const {
    std::vector<LayerError> layers;
    for (const Value* value : reference_.values) {
      if (!distances_.contains(value)) continue;
      const Node* node = value->producer();
      layers.push_back({.location = location(*value),
                        .op = node ? format_as(node->op()) : "input",
                        .value = value->name,
                        .relative_error = distances_.at(value).relative_error,
                        .cosine = distances_.at(value).cosine});
    }
    return layers;
  }

 private:
  const Value* origin_of(const Value* value) const { return origins_.contains(value) ? origins_.at(value) : nullptr; }

  static void add_activations(Candidates& candidates) {
    for (const Value* candidate : Candidates(candidates)) {
      if (const Value* activation = activation_of(*candidate)) candidates.push_back(activation);
    }
  }

  /// QLinearConv and ConvInteger count as Conv.
  Candidates same_op_on_same_operands(const Node& node, size_t index) const {
    Candidates operands;
    for (const Value* input : node.inputs()) {
      if (const Value* origin = origin_of(input)) operands.push_back(origin);
    }
    if (operands.empty()) return {};
    const auto is_like = [&](const Node& other) {
      const auto is_read = [&](const Value* operand) {
        const Value* activation = activation_of(*operand);
        return std::ranges::contains(other.inputs(), operand) ||
               (activation && std::ranges::contains(other.inputs(), activation));
      };
      const std::string& op = node.op().type;
      const bool is_quantized_form = has_trait(node, Trait::quantized) &&
                                     (op.contains(other.op().type) || (op.contains("MatMul") && other.is("Gemm")));
      return (op == other.op().type || is_quantized_form) && std::ranges::all_of(operands, is_read);
    };
    Candidates sources{operands.front()};
    add_activations(sources);
    Candidates results;
    for (const Value* source : sources) {
      // A value with very many readers would make this quadratic, and names still pair those.
      constexpr size_t most_readers = 64;
      for (const Use& use : source->uses() | std::views::take(most_readers)) {
        if (use.node->output(index) && is_like(*use.node)) results.push_back(use.node->output(index));
      }
    }
    return results;
  }

  /// A product of integers becomes its layer's result only after a Cast, a Mul by the scale, and an Add of any bias.
  /// True on the way there. At the end it adds to the candidates.
  bool follow_integer_product(const Node& node, const Value& output, Candidates& candidates) {
    if (node.is_any_of({"MatMulInteger", "ConvInteger"})) {
      unfinished_[&output] = candidates;
      return true;
    }
    const auto operand =
        std::ranges::find_if(node.inputs(), [&](const Value* one) { return unfinished_.contains(one); });
    if (operand == node.inputs().end()) return false;
    const Candidates awaited = unfinished_.at(*operand);
    const bool awaits_bias = !awaited.empty() && awaited.front()->producer()->input(2);
    if (node.is("Cast") || (node.is("Mul") && awaits_bias)) {
      unfinished_[&output] = awaited;
      return true;
    }
    candidates.append_range(awaited);
    return false;
  }

  void measure(const Value& output, const Tensor& numbers, const Candidates& candidates, bool replaces) {
    std::optional<std::pair<const Value*, Distance>> closest;
    std::unordered_set<const Value*> tried;
    for (const Value* candidate : candidates) {
      const Tensor* expected = reference_.data(*candidate);
      if (!expected || expected->shape() != numbers.shape() || !tried.insert(candidate).second) continue;
      const Distance distance = distance_between(numbers, *expected);
      if (!closest || distance.relative_error < closest->second.relative_error) closest = {candidate, distance};
    }
    if (!closest) return;
    const auto& [original, distance] = *closest;
    origins_[&output] = original;
    const auto [entry, is_new] = distances_.try_emplace(original, distance);
    if (replaces || distance.relative_error < entry->second.relative_error) entry->second = distance;
  }

  const PreciseRun& reference_;
  Analysis analysis_;
  /// For a value of the reduced model, the one of the reference that it stands for.
  std::unordered_map<const Value*, const Value*> origins_;
  std::unordered_map<const Value*, Candidates> unfinished_;
  /// By the value of the reference.
  std::unordered_map<const Value*, Distance> distances_;
};

}  // namespace

bool has_reduced_precision(const Matching& matching) {
  return reduction_of(matching.after) > 0 || reduction_of(matching.before) > 0;
}

std::vector<LayerError> layer_errors(const Matching& matching, const Feed& before, const Feed& after, uint64_t seed) {
  const bool is_reversed = reduction_of(matching.before) > reduction_of(matching.after);
  const Graph& precise = (is_reversed ? matching.after : matching.before).graph();
  const Graph& reduced = (is_reversed ? matching.before : matching.after).graph();
  const PreciseRun reference(precise, is_reversed ? after : before, seed);
  LayerMeter meter(reference);
  for (const Value* input : required_inputs(reduced)) {
    if (const Value* partner = matching.partner(*input)) meter.pair(*input, *partner);
  }
  Executor executor(seed);
  executor.observer = [&](const Node& node, std::span<const Datum> data, double) {
    for (const auto [output, datum] : std::views::zip(node.outputs(), data)) {
      if (&node.graph() == &reduced && output && datum.is_tensor()) meter.observe(node, *output, datum.tensor());
    }
  };
  executor.run(reduced, is_reversed ? before : after);
  return meter.layers();
}

}  // namespace onnxfix
