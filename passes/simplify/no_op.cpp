//   t = Cast<to = float>(x)   u = Mul(t, 1)   y = Relu(u)      becomes      y = Relu(x)      if x is float

#include "rewrite/slice_operand.h"
#include "simplify/nodes.h"

namespace onnxfix {
namespace {

bool is_filled_with(const Value* value, double number, Rewriter& rewriter) {
  const LiteralRef content = stored_content(value, rewriter);
  constexpr size_t largest_read = 1 << 20;
  if (!content || content->raw_size() > largest_read) return false;
  return std::ranges::all_of(content->load().doubles(), [&](double element) { return element == number; });
}

/// A bias of zeros or a scale of ones stays, since runtimes recognize attention and normalization by them.
bool is_layer_weight(const Literal& content) {
  return is_float(content.type) && content.shape().size() == 1 && content.shape()[0] > 1;
}

/// For arithmetic and logic: the operand that comes through, since the other is 0, 1, true or false.
Value* beside_neutral_operand(const Node& node, Rewriter& rewriter) {
  const double neutral = node.is_any_of({"Mul", "Div", "Pow", "And"}) ? 1 : 0;
  const auto is_neutral = [&](const Value* operand) {
    return is_filled_with(operand, neutral, rewriter) && !is_layer_weight(*stored_content(operand, rewriter));
  };
  if (is_neutral(node.input(1))) return node.input(0);
  const bool commutes = node.is_any_of({"Add", "Mul", "And", "Or"});
  return commutes && is_neutral(node.input(0)) ? node.input(1) : nullptr;
}

Value* chosen_by_where(const Node& node, Rewriter& rewriter) {
  if (is_filled_with(node.input(0), 1, rewriter)) return node.input(1);
  return is_filled_with(node.input(0), 0, rewriter) ? node.input(2) : nullptr;
}

bool goes_forwards(Node& slice, Analysis& analysis) {
  const SliceOperand steps(slice, SliceOperand::steps, analysis);
  const auto is_forwards = [](const std::optional<int64_t>& step) { return step > 0; };
  return !steps.is_given() || (!steps.numbers().empty() && std::ranges::all_of(steps.numbers(), is_forwards));
}

/// The operand whose elements come out unchanged and in order, provided that the result has its shape.
Value* passed_on_if_same_shape(Node& node, Rewriter& rewriter) {
  if (node.is_any_of({"Reshape", "Flatten", "Squeeze", "Expand", "Tile"})) return node.input(0);
  if (node.is("Slice")) return goes_forwards(node, rewriter.analysis) ? node.input(0) : nullptr;
  if (node.is("Where")) return chosen_by_where(node, rewriter);
  const bool has_neutral = node.is_any_of({"Add", "Sub", "Mul", "Div", "Pow", "And", "Or"});
  return has_neutral ? beside_neutral_operand(node, rewriter) : nullptr;
}

bool drops_nothing(const Node& dropout, Rewriter& rewriter) {
  if (dropout.output(1) && !dropout.output(1)->uses().empty()) return false;
  if (dropout.opset() < 7) return dropout.attributes().flag("is_test");
  return !dropout.input(2) || is_filled_with(dropout.input(2), 0, rewriter);
}

/// The rule pad-not-below-kernel puts a Concat between a Pad and a pool, so that onnxruntime can't fuse the two.
bool keeps_pad_from_pool(const Node& node) {
  const auto is_pool = [](const Use& use) { return use.node->is_any_of({"AveragePool", "LpPool", "MaxPool"}); };
  const Node* source = node.input(0)->producer();
  return source && source->is("Pad") && std::ranges::any_of(node.output()->uses(), is_pool);
}

/// Whether the result is the first operand, whatever its shape.
bool passes_on_first(const Node& node, Rewriter& rewriter) {
  if (node.is("Identity")) return true;
  if (node.is_any_of({"Concat", "Sum", "Mean", "Min", "Max"}))
    return node.inputs().size() == 1 && !keeps_pad_from_pool(node);
  if (node.is("Split")) return node.outputs().size() == 1;
  if (node.is("Dropout")) return drops_nothing(node, rewriter);
  if (node.is("Transpose")) {
    const std::optional<Ints> order = node.attributes().optional<Ints>("perm");
    return order ? std::ranges::is_sorted(*order) : rewriter.analysis.type(*node.input(0)).rank().value_or(2) < 2;
  }
  if (node.is("Pad")) {
    const std::optional<Ints> pads = node.attributes().optional<Ints>("pads");
    return pads ? std::ranges::count(*pads, 0) == std::ssize(*pads) : is_filled_with(node.input(1), 0, rewriter);
  }
  if (!node.is_any_of({"Cast", "CastLike"})) return false;
  // A Cast to this one type turns its infinities into numbers.
  const DataType type = rewriter.analysis.element(*node.input(0));
  return is_known(type) && type == rewriter.analysis.element(*node.output()) && type != DataType::float8e5m2;
}

Value* passed_on(Node& node, Rewriter& rewriter) {
  if (passes_on_first(node, rewriter)) return node.input(0);
  Value* operand = passed_on_if_same_shape(node, rewriter);
  return operand && have_same_shape(*operand, *node.output(), rewriter) ? operand : nullptr;
}

void remove_no_op(Node& node, Rewriter& rewriter) {
  if (!node.output() || !node.input(0) || !is_sound(node, rewriter)) return;
  Value* source = passed_on(node, rewriter);
  if (!source || (node.is("Identity") && !can_bypass(node, *source))) return;
  rewriter.report(node, "it only passes '{}' on", source->name).fix([&] { bypass(node, *source, rewriter); });
}

}  // namespace

extern const Rule no_op{
    .name = "no-op",
    .summary =
        "A node passes its operand on unchanged: an Identity, a Dropout outside training, a Cast to the same type, a "
        "Reshape, Slice, Expand, Pad or Transpose that changes nothing, or arithmetic with 0 or 1.",
    .remedy = "Remove it. Outputs keep their names, so one that is also an input or a weight keeps an Identity.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_folding,
    .opt_in = OptIn::by_target,
    .on_node = remove_no_op};

}  // namespace onnxfix
