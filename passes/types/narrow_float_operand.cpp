#include <array>

#include "type_fixes.h"

namespace onnxfix {
namespace {

using enum DataType;

void allow_narrow_floats(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const auto& conflict = analysis.conflict(node);
  if (!conflict) return;
  for (const OperandGroup& group : faulty_groups(node, analysis)) {
    const DataType type = group.types.front();
    if (group.is_mixed() || group.fixed_type() || !is_narrow_float(type)) continue;
    if (!compute_in_wider_type(node, group, std::array{float32}, rewriter)) upgrade_for_types(node, type, rewriter);
    return;
  }
  // Cast and ConstantOfShape may make the type too early, without taking it.
  const bool makes_it = node.output() && analysis.element(*node.output()) == bfloat16;
  if (makes_it && conflict->contains("can't be tensor(bfloat16)")) upgrade_for_types(node, bfloat16, rewriter);
}

}  // namespace

extern const Rule narrow_float_operand{
    .name = "narrow-float-operand",
    .summary = "An op is given bfloat16 or float16, which it doesn't take at the model's opset.",
    .symptom = "Type 'tensor(bfloat16)' of input parameter (x) of operator (Pow) in node (y) is invalid",
    .remedy =
        "Compute that node in float32, with its weights widened. Before opset 13, where not even Cast takes "
        "bfloat16, convert the model to an opset that does.",
    .meaning = Meaning::converted,
    .on_node = allow_narrow_floats};

}  // namespace onnxfix
