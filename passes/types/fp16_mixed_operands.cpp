#include "ir/cast.h"
#include "retype/retyping.h"
#include "type_fixes.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The numbers that the value is made of, if it is made of constants alone.
std::optional<Tensor> constant_content(const Value& value, Analysis& analysis) {
  const Node* node = value.producer();
  if (!node || !node->is("ConstantOfShape")) return analysis.constant(value);
  const auto fill = node->attributes().optional<LiteralRef>("value");
  return fill ? (*fill)->load() : Tensor::scalar(0.0F);
}

/// In a weight, rounding is what the converter would have done. In a short list each digit may count: x - 4097.
bool loses_digits(const Tensor& constant) {
  constexpr int64_t longest_list = 16;
  return constant.size() <= longest_list && cast(constant, float16).doubles() != constant.doubles();
}

bool is_used_as_half(const Value& result, Analysis& analysis) {
  const auto declared = declared_element(result, float16, analysis);
  return (declared ? declared : expected_type(result, analysis)) == float16;
}

void match_precision(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  for (const OperandGroup& group : faulty_groups(node, analysis)) {
    const auto is_either = [](DataType type) { return type == float16 || type == float32; };
    if (!group.is_mixed() || group.fixed_type() || !std::ranges::all_of(group.types, is_either)) continue;

    // Going up is always right. Going down is only for constants that the converter forgot, beside half tensors.
    Value* result = group.binds_output ? node.output() : nullptr;
    bool is_half = group.parameter->allows(float16) && (!result || is_used_as_half(*result, analysis));
    bool has_half_tensor = false;
    bool needs_digits = false;
    for (size_t i = 0; i < group.inputs.size(); ++i) {
      const Value& operand = *node.input(group.inputs[i]);
      if (group.types[i] == float16) {
        has_half_tensor = has_half_tensor || !analysis.facts(operand).constant;
        continue;
      }
      const auto constant = constant_content(operand, analysis);
      is_half = is_half && constant && survives(*constant, float16);
      needs_digits = needs_digits || (constant && loses_digits(*constant));
    }
    is_half = is_half && has_half_tensor;
    const DataType type = is_half && !needs_digits ? float16 : float32;
    rewriter.report(node, "{} mixes float16 and float, and is computed in {}", node.op(), type).fix([&] {
      cast_group(node, group, type, rewriter);
      if (is_half && needs_digits && result) cast_result_back(node, float16, rewriter);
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
        "Convert the constant if it survives in float16 and the result is used as float16. Otherwise compute in "
        "float32, since an epsilon would become 0, a mask infinite and 4097 even. The declared outputs keep their "
        "types.",
    .meaning = Meaning::supplied,
    .on_node = match_precision};

}  // namespace onnxfix
