// Small runtimes have no control flow. A Scan or a Loop that always takes the same number of turns can be written out:
//
//   y = Loop(2, true, x) { next = Relu(carried) }      ->      t = Relu(x)
//                                                              y = Relu(t)

#include "ir/constant.h"
#include "rewrite/inlining.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

constexpr int64_t most_turns = 256;
constexpr int64_t most_unrolled_nodes = 20000;

using Values = std::vector<Value*>;

/// A body gets its counter and its condition as lists of one if it declares them so.
Tensor as_body_declares(const Tensor& scalar, const Value& input) {
  return scalar.reshaped(declared_type(input).rank() == 1 ? Shape{1} : Shape{});
}

Facts facts_of_constant(const Tensor& tensor) {
  return {Type::tensor(tensor.type(), tensor.shape()), Literal::of(tensor)};
}

std::optional<int64_t> single_number(const Value& value, Analysis& analysis) {
  const std::optional<Ints> numbers = analysis.ints(&value);
  return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
}

/// Follows what is constant through one turn after another, so a condition such as `i < 3` is understood too.
std::optional<int64_t> turns_of_loop(const Node& loop, const Graph& body, Analysis& known) {
  const auto limit = loop.input(0) ? single_number(*loop.input(0), known) : most_turns + 1;
  auto goes_on = loop.input(1) ? single_number(*loop.input(1), known) : 1;
  if (!limit || !goes_on || loop.inputs().size() != body.inputs().size() || loop.inputs().size() < 2) return {};
  std::vector<Facts> carried;
  for (const Value* input : loop.inputs().subspan(2)) carried.push_back(known.facts(*input));

  Analysis within;
  for (int64_t turn = 0; turn <= most_turns && goes_on; ++turn) {
    if (turn >= *limit || *goes_on == 0) return turn;
    within.assume(*body.inputs()[0], facts_of_constant(as_body_declares(Tensor::scalar(turn), *body.inputs()[0])));
    within.assume(*body.inputs()[1], facts_of_constant(as_body_declares(Tensor::scalar(true), *body.inputs()[1])));
    for (size_t i = 0; i < carried.size(); ++i) within.assume(*body.inputs()[i + 2], carried[i]);
    within.refresh(body);
    for (size_t i = 0; i < carried.size(); ++i) carried[i] = within.facts(*body.outputs()[i + 1]);
    goes_on = turn + 1 == *limit ? 0 : single_number(*body.outputs()[0], within);
  }
  return std::nullopt;
}

/// Copies a body once for each turn. Its first outputs are carried to the next turn, and the others are collected.
class Turns {
 public:
  Turns(const Graph& body, Values carried, Emitter& emit)
      : carried(std::move(carried)),
        body_(body),
        emit_(emit),
        collected_(body.outputs().size() - this->carried.size()) {}

  void take(const Values& inputs) {
    const Operands outputs = inline_graph(body_, inputs, nullptr, emit_);
    for (size_t i = 0; i < carried.size(); ++i) carried[i] = outputs[i].value;
    for (size_t i = 0; i < collected_.size(); ++i) collected_[i].push_back(outputs[carried.size() + i].value);
  }

  const std::vector<Values>& collected() const { return collected_; }

  Values carried;

 private:
  const Graph& body_;
  Emitter& emit_;
  std::vector<Values> collected_;
};

Value& stacked(const Values& items, int64_t axis, Emitter& emit) {
  Operands parts;
  for (Value* item : items) parts.emplace_back(emit("Unsqueeze", {item}, {{"axes", Ints{axis}}}));
  if (parts.size() == 1) return *parts.front().value;
  return emit("Concat", parts, {{"axis", axis}});
}

Value& item_at(Value& x, int64_t axis, int64_t index, Emitter& emit) {
  Value& part = emit("Slice", {x}, {{"starts", Ints{index}}, {"ends", Ints{index + 1}}, {"axes", Ints{axis}}});
  return emit("Squeeze", {part}, {{"axes", Ints{axis}}});
}

Values unroll_loop(const Node& loop, const Graph& body, int64_t count, Emitter& emit) {
  Value& is_true = emit.constant(as_body_declares(Tensor::scalar(true), *body.inputs()[1]));
  // The condition is carried like the other values, and is true at the start of every turn.
  Turns turns(body, {std::from_range, loop.inputs().subspan(1)}, emit);
  for (int64_t turn = 0; turn < count; ++turn) {
    Values inputs = turns.carried;
    inputs.front() = &is_true;
    inputs.insert(inputs.begin(), &emit.constant(as_body_declares(Tensor::scalar(turn), *body.inputs()[0])));
    turns.take(inputs);
  }
  Values results(turns.carried.begin() + 1, turns.carried.end());
  for (const Values& items : turns.collected()) results.push_back(&stacked(items, 0, emit));
  return results;
}

/// An entry of one of Scan's lists of axes and directions, which are all 0 by default.
int64_t scan_setting(const Node& scan, std::string_view name, size_t index) {
  const auto list = scan.attributes().get<Ints>(name, {});
  return index < list.size() ? list[index] : 0;
}

/// At opset 8, the first input gives each sample a length of its own, and all the others have a batch axis.
bool scans_batches(const Node& scan) { return scan.opset() < 9; }

std::span<Value* const> scanned_of(const Node& scan, std::span<Value* const> operands) {
  return operands.last(static_cast<size_t>(scan.attributes().get<int64_t>("num_scan_inputs")));
}

/// The size that the scanned inputs have along an axis, if one of them tells.
std::optional<int64_t> scanned_size(const Node& scan, std::optional<int64_t> axis, Analysis& analysis) {
  for (size_t i = 0; const Value* input : scanned_of(scan, scan.inputs())) {
    const auto size = analysis.type(*input).size(axis.value_or(scan_setting(scan, "scan_input_axes", i++)));
    if (size) return size;
  }
  return std::nullopt;
}

Values unroll_scan(const Node& scan, const Graph& body, std::span<Value* const> operands, int64_t count,
                   Emitter& emit) {
  const std::span<Value* const> scanned = scanned_of(scan, operands);
  Turns turns(body, {std::from_range, operands.first(operands.size() - scanned.size())}, emit);
  for (int64_t turn = 0; turn < count; ++turn) {
    Values inputs = turns.carried;
    for (size_t i = 0; i < scanned.size(); ++i) {
      const bool is_backward = scan_setting(scan, scans_batches(scan) ? "directions" : "scan_input_directions", i) != 0;
      const int64_t axis = scan_setting(scan, "scan_input_axes", i);
      inputs.push_back(&item_at(*scanned[i], axis, is_backward ? count - 1 - turn : turn, emit));
    }
    turns.take(inputs);
  }
  Values results = turns.carried;
  for (size_t i = 0; i < turns.collected().size(); ++i) {
    Values items = turns.collected()[i];
    if (scan_setting(scan, "scan_output_directions", i) != 0) std::ranges::reverse(items);
    results.push_back(&stacked(items, scan_setting(scan, "scan_output_axes", i), emit));
  }
  return results;
}

Values unroll_batches(const Node& scan, const Graph& body, int64_t batch, int64_t count, Emitter& emit) {
  std::vector<Values> by_output(body.outputs().size());
  for (int64_t sample = 0; sample < batch; ++sample) {
    Values operands;
    for (Value* input : scan.inputs().subspan(1)) operands.push_back(&item_at(*input, 0, sample, emit));
    for (size_t i = 0; Value* result : unroll_scan(scan, body, operands, count, emit)) by_output[i++].push_back(result);
  }
  Values results;
  for (const Values& samples : by_output) results.push_back(&stacked(samples, 0, emit));
  return results;
}

/// Moves the body's weights out of it, so that all its copies share them.
void share_weights(Graph& body, Emitter& emit) {
  for (Value* value : defined_values(body)) {
    const Node* node = value->producer();
    const LiteralRef literal =
        node && node->is("Constant") ? constant_attribute(node->attributes()) : value->initializer();
    if (literal && !value->is_input() && !literal->sparse) value->replace_uses_with(emit.constant(literal));
  }
  for (Node& node : body.nodes()) {
    if (node.is("Constant") && node.output() && node.output()->uses().empty()) node.erase();
  }
}

/// Each copy of a seeded node would draw the same numbers, where the one node draws new ones at each turn.
bool has_seeded_draws(const std::vector<Node*>& nodes) {
  return std::ranges::any_of(
      nodes, [](const Node* node) { return has_trait(*node, Trait::random) && node->attributes().has("seed"); });
}

void unroll_turns(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  if (analysis.conflict(node) || rewriter.has_open_error(node) || node.subgraphs().size() != 1) return;
  Graph& body = *node.subgraphs().front();
  const bool is_loop = node.is("Loop"), has_batch = !is_loop && scans_batches(node);
  if (has_batch && node.input(0)) return;
  const std::optional<int64_t> time_axis = has_batch ? std::optional<int64_t>(1) : std::nullopt;
  const auto count = is_loop ? turns_of_loop(node, body, analysis) : scanned_size(node, time_axis, analysis);
  const auto batch = has_batch ? scanned_size(node, 0, analysis) : 1;
  if (!count || !batch || *count < 1 || *batch < 1 || *count > most_turns / *batch) return;
  const std::vector<Node*> inner = nodes_within(body);
  if (*batch * *count * std::ssize(inner) > most_unrolled_nodes || has_seeded_draws(inner)) return;

  rewriter.report(node, "it always takes {} turns", *count).fix([&] {
    Emitter emit = rewriter.before(node);
    share_weights(body, emit);
    const Values results = is_loop     ? unroll_loop(node, body, *count, emit)
                           : has_batch ? unroll_batches(node, body, *batch, *count, emit)
                                       : unroll_scan(node, body, node.inputs(), *count, emit);
    rewriter.replace(node, {results.begin(), results.end()});
  });
}

}  // namespace

extern const Rule unrolled_loop{
    .name = "unrolled-loop",
    .summary = "A Scan or a Loop always takes the same number of turns. Many runtimes have neither op.",
    .symptom = "Can't create layer \"onnx_node!Scan_0\" of type \"Scan\"",
    .remedy = "Write its body out once for each turn, up to 256 turns and 20,000 nodes.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Loop", "Scan"},
    .on_node = unroll_turns};

}  // namespace onnxfix
