
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The rank that the node needs at this input, where one that is off by one keeps it from running.
std::optional<int64_t> needed_rank(const Node& node, size_t index, Analysis& analysis) {
  const bool takes_lists =
      has_trait(node, Trait::reduces) || node.is_any_of({"Reshape", "Slice", "Squeeze", "Split", "Tile", "TopK"});
  if (takes_lists && index > 0 && !(node.is("Tile") && node.opset() < 6)) return 1;
  if (node.is("Concat")) return 1;
  // Runtimes put up with these, so only what inference rejects is a defect.
  if (!analysis.conflict(node)) return std::nullopt;
  if (node.is("ConstantOfShape") || (index == 1 && node.is_any_of({"Expand", "Unsqueeze"}))) return 1;
  if (node.is("Range") || (index > 0 && node.is_any_of({"Dropout", "Trilu", "CumSum"}))) return 0;
  return std::nullopt;
}

Value& with_rank(Value& operand, bool as_scalar, Emitter emit) {
  // What is folded from a shape must stay computed, in case that dim is freed.
  const bool stored = !operand.producer() || operand.producer()->is("Constant");
  if (const auto constant = emit.analysis().constant(operand); constant && stored) {
    return emit.constant(constant->reshaped(Shape(as_scalar ? 0 : 1, 1)));
  }
  return emit(as_scalar ? "Squeeze" : "Unsqueeze", {operand}, {{"axes", Ints{0}}});
}

void match_ranks(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const auto is_matrix = [&](const Value* input) { return input && analysis.type(*input).rank() > 1; };
  if (node.is("Concat") && std::ranges::any_of(node.inputs(), is_matrix)) return;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    Value* operand = node.input(i);
    if (!operand) continue;
    const Type& type = analysis.type(*operand);
    const bool is_list = type.rank() == 1 && type.size(0) == 1;
    if ((!is_list && type.rank() != 0) || needed_rank(node, i, analysis) != (is_list ? 0 : 1)) continue;
    rewriter.report(node, "{} needs a {} where '{}' is {}", node.op(), is_list ? "scalar" : "list", operand->name, type)
        .fix([&] { node.set_input(i, &with_rank(*operand, is_list, rewriter.before(node))); });
  }
}

}  // namespace

extern const Rule scalar_vs_1d{
    .name = "scalar-vs-1d",
    .summary = "An operand is a scalar where a list of one is needed, or the reverse.",
    .symptom =
        "All inputs to Concat must have same rank. Input 1 has rank 0 != 1\n"
        "Input to 'Range' op should be scalars (Tensor with only one element and shape empty)",
    .remedy = "Reshape it for this reader alone.",
    .meaning = Meaning::supplied,
    .on_node = match_ranks};

}  // namespace onnxfix
