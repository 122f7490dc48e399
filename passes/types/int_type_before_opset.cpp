#include <array>

#include "type_fixes.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Div cuts a quotient of integers off towards 0. Where there is a rest, the neighbour on one side is meant instead.
Value& rounded_quotient(const Node& division, bool up, Emitter emit) {
  Value& quotient = *division.output();
  Value& divisor = *division.input(1);
  Value& zero = emit.like(divisor, 0);
  Value& rest = emit("Sub", {division.input(0), emit("Mul", {quotient, divisor})});
  Value& is_negative = emit("Xor", {emit("Less", {rest, zero}), emit("Less", {divisor, zero})});
  Value& has_rest = emit("Not", {emit("Equal", {rest, zero})});
  Value& moves = emit("And", {has_rest, up ? emit("Not", {is_negative}) : is_negative});
  return emit(up ? "Add" : "Sub", {quotient, emit.cast(moves, emit.analysis().element(divisor))});
}

/// Nobody rounds an integer on purpose. After a Div, the source had a fraction there: ceil(7 / 2) is 4.
void repair_rounding(Node& node, DataType type, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const Node* source = node.input(0)->producer();
  const bool can_round = !node.is("Round") && node.opset() >= 9 && (type == int32 || type == int64);
  if (can_round && source && source->is("Div") && !analysis.conflict(*source)) {
    rewriter.report(node, "{} doesn't take {}, and is meant to round the quotient", node.op(), type).fix([&] {
      rewriter.replace(node, {rounded_quotient(*source, node.is("Ceil"), rewriter.before(node))});
    });
    return;
  }
  const auto starts_here = [&](const Value& value) {
    return !value.producer() || !is_integer(analysis.element(value)) ||
           has_trait(*value.producer(), Trait::reads_shape);
  };
  const auto keeps_whole = [](const Node& step) { return !step.is_any_of({"Div", "ReduceMean"}); };
  Report report = rewriter.report(node, "{} doesn't take {}, and would change nothing", node.op(), type);
  if (!holds_upstream(*node.input(0), starts_here, keeps_whole)) {
    report.unsafe().help("it may be meant for a fraction that a division of integers has cut off further up");
  }
  report.fix([&] { rewriter.replace(node, {node.input(0)}); });
}

void allow_integers(Node& node, Rewriter& rewriter) {
  for (const OperandGroup& group : faulty_groups(node, rewriter.analysis)) {
    const DataType type = group.types.front();
    if (group.is_mixed() || group.fixed_type() || !is_integer(type)) continue;
    if (node.is_any_of({"Floor", "Ceil", "Round"})) return repair_rounding(node, type, rewriter);
    // Casting the result back wraps it as the narrow op would have.
    const bool widens_exactly = node.is_any_of({"Add", "Sub", "Mul", "Div", "Equal", "Greater", "Less"});
    if (widens_exactly && compute_in_wider_type(node, group, std::array{int32, int64}, rewriter)) return;
    if (upgrade_for_types(node, type, rewriter)) return;
    if (node.is_any_of({"Sqrt",  "Reciprocal", "Exp",     "Log",  "Sin",   "Cos",  "Tan",
                        "Asin",  "Acos",       "Atan",    "Sinh", "Cosh",  "Tanh", "Asinh",
                        "Acosh", "Atanh",      "Sigmoid", "Erf",  "IsNaN", "IsInf"})) {
      const bool is_double = node.output() && declared_element(*node.output(), float32, rewriter.analysis) == float64;
      const DataType real = is_double ? float64 : float32;
      rewriter.report(node, "{} takes only floats, so {} is promoted to {}", node.op(), type, real).fix([&] {
        cast_group(node, group, real, rewriter);
      });
      return;
    }
    if (compute_in_wider_type(node, group, std::array{int32, int64}, rewriter)) return;
  }
}

}  // namespace

extern const Rule int_type_before_opset{
    .name = "int-type-before-opset",
    .summary = "An op is given integers that it takes only from a later opset, or never.",
    .symptom = "Type 'tensor(int64)' of input parameter (x) of operator (Clip) in node (y) is invalid",
    .remedy =
        "Compute in a wider integer, or convert the model to the first opset that allows the type: a detour "
        "through floats would lose large values. Floor and Ceil of a Div round the quotient. Elsewhere they are "
        "dropped, which is unsafe if a Div lies further up. Sqrt and the like get floats, as in PyTorch.",
    .meaning = Meaning::supplied,
    .on_node = allow_integers};

}  // namespace onnxfix
