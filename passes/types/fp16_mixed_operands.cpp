#include "retype/operand_types.h"
#include "retype/retyping.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Whether the value is made of constants alone, which float16 can hold.
bool is_leftover(const Value& value, Analysis& analysis) {
  if (const Node* node = value.producer(); node && node->is("ConstantOfShape")) {
    const auto fill = node->attributes().optional<LiteralRef>("value");
    return !fill || survives((*fill)->load(), float16);
  }
  const auto constant = analysis.constant(value);
  return constant && survives(*constant, float16);
}

void match_precision(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  for (const OperandGroup& group : faulty_groups(node, analysis)) {
    const auto is_either = [](DataType type) { return type == float16 || type == float32; };
    if (!group.is_mixed() || group.fixed_type() || !std::ranges::all_of(group.types, is_either)) continue;

    // Going up is always right. Going down is only for constants that the converter forgot, beside half tensors.
    bool down = group.parameter->allows(float16);
    bool has_half_tensor = false;
    for (size_t i = 0; i < group.inputs.size(); ++i) {
      const Value& operand = *node.input(group.inputs[i]);
      if (group.types[i] == float32) down = down && is_leftover(operand, analysis);
      if (group.types[i] == float16) has_half_tensor = has_half_tensor || !analysis.facts(operand).constant;
    }
    const DataType type = down && has_half_tensor ? float16 : float32;
    rewriter.report(node, "{} mixes float16 and float, and is computed in {}", node.op(), type).fix([&] {
      cast_group(node, group, type, rewriter);
    });
    return;
  }
}

}  // namespace

extern const Rule fp16_mixed_operands{
    .name = "fp16-mixed-operands",
    .summary = "A conversion to float16 left a constant, a ConstantOfShape or a blocked op in float32.",
    .symptom = "Type parameter (T) of Optype (Add) bound to different types (tensor(float16) and tensor(float) in node",
    .remedy =
        "Convert the constant if it survives in float16. Otherwise compute in float32, since an epsilon would "
        "become 0 and a mask infinite. The declared outputs keep their types.",
    .meaning = Meaning::supplied,
    .on_node = match_precision};

}  // namespace onnxfix
