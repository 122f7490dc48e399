#include <array>

#include "type_fixes.h"

namespace onnxfix {
namespace {

using enum DataType;

void allow_integers(Node& node, Rewriter& rewriter) {
  for (const OperandGroup& group : faulty_groups(node, rewriter.analysis)) {
    const DataType type = group.types.front();
    if (group.is_mixed() || group.fixed_type() || !is_integer(type)) continue;
    if (node.is_any_of({"Floor", "Ceil", "Round"})) {
      rewriter.report(node, "{} doesn't take {}, and would change nothing", node.op(), type).fix([&] {
        rewriter.replace(node, {node.input(0)});
      });
      return;
    }
    // Casting the result back wraps it as the narrow op would have.
    const bool widens_exactly = node.is_any_of({"Add", "Sub", "Mul", "Div", "Equal", "Greater", "Less"});
    if (widens_exactly && compute_in_wider_type(node, group, std::array{int32, int64}, rewriter)) return;
    if (upgrade_for_types(node, type, rewriter)) return;
    if (node.is_any_of({"Sqrt",  "Reciprocal", "Exp",     "Log",  "Sin",   "Cos",  "Tan",
                        "Asin",  "Acos",       "Atan",    "Sinh", "Cosh",  "Tanh", "Asinh",
                        "Acosh", "Atanh",      "Sigmoid", "Erf",  "IsNaN", "IsInf"})) {
      rewriter.report(node, "{} takes only floats, so {} is promoted to float", node.op(), type).fix([&] {
        cast_group(node, group, float32, rewriter);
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
        "through floats would lose large values. Floor is dropped. Sqrt and the like get floats, as in PyTorch.",
    .meaning = Meaning::supplied,
    .on_node = allow_integers};

}  // namespace onnxfix
