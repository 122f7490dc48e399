#include <cmath>

#include "ir/cast.h"
#include "retype/operand_types.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The simplest fraction that rounds to this float16: 0.6 for 0.6001.
double unrounded(double scale) {
  constexpr int largest_denominator = 32;
  for (int denominator = 1; denominator <= largest_denominator; ++denominator) {
    const double fraction = std::round(scale * denominator) / denominator;
    if (cast(Tensor::scalar(fraction), float16).only_double() == scale) return fraction;
  }
  return scale;
}

/// A scale that float16 has rounded can give another output size than the source's.
bool restore_scales(Node& node, size_t index, Rewriter& rewriter) {
  const auto scales = rewriter.analysis.constant(*node.input(index));
  if (!node.is_any_of({"Resize", "Upsample"}) || !scales || scales->type() != float16) return false;
  std::vector<double> meant = scales->doubles();
  std::ranges::transform(meant, meant.begin(), unrounded);
  if (meant == scales->doubles()) return false;
  rewriter.report(node, "its scales must be float, and have been rounded to float16")
      .help("the nearest simple fractions are probably what they were")
      .guess(2, [&](size_t choice) {
        const Tensor restored = choice == 0 ? Tensor::of(scales->shape(), meant) : *scales;
        node.set_input(index, &rewriter.before(node).constant(cast(restored, float32)));
      });
  return true;
}

void cast_fixed_inputs(Node& node, Rewriter& rewriter) {
  for (const OperandGroup& group : faulty_groups(node, rewriter.analysis)) {
    const auto type = group.fixed_type();
    // A mask in place of indices is for bool-arithmetic.
    if (!type || group.is_allowed() || (group.has(boolean) && is_integer(*type))) continue;
    if (restore_scales(node, group.inputs[0], rewriter)) return;

    const auto is_wrong = [&](DataType given) { return !group.parameter->allows(given); };
    const DataType given = *std::ranges::find_if(group.types, is_wrong);
    Report report =
        rewriter.report(node, "the '{}' of {} must be {}, not {}", group.parameter->name, node.op(), *type, given);
    const auto expected = node.output() ? expected_type(*node.output(), rewriter.analysis) : std::nullopt;
    if (node.is_any_of({"And", "Or", "Xor", "Not"}) && bit_width(given) > 8 && expected == given) {
      report.unsafe().help("its result is used as {}, so the source may have meant the bitwise op", given);
    }
    report.fix([&] { cast_group(node, group, *type, rewriter); });
    return;
  }
}

}  // namespace

extern const Rule fixed_type_input{
    .name = "fixed-type-input",
    .summary = "A shape, an index, a scale or a condition has another type than the one that the standard fixes.",
    .symptom = "Type 'tensor(int32)' of input parameter (shape) of operator (Reshape) in node (x) is invalid",
    .remedy = "Cast that operand. Scales that float16 has rounded are restored only as a guess.",
    .meaning = Meaning::supplied,
    .on_node = cast_fixed_inputs};

}  // namespace onnxfix
