#include <cmath>

#include "ir/cast.h"
#include "legalize/replacement.h"
#include "legalize/sketch.h"
#include "type_fixes.h"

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

bool is_constant_with(const Value& value, bool (*test)(double), Analysis& analysis) {
  const auto constant = analysis.constant(value);
  return constant && std::ranges::all_of(constant->doubles(), test);
}

/// Whether every element is 0 or 1, so that the logical ops and the bitwise ones agree.
bool is_zero_or_one(const Value& value, Analysis& analysis) {
  const auto is_bit = [](double number) { return number == 0 || number == 1; };
  return holds_upstream(
      value,
      [&](const Value& source) {
        return analysis.element(source) == boolean || is_constant_with(source, is_bit, analysis);
      },
      [](const Node& node) { return node.is_any_of({"Cast", "Mul"}) || has_trait(node, Trait::moves); });
}

/// Whether no element has a fraction, so that truncating and rounding agree.
bool is_whole(const Value& value, Analysis& analysis) {
  const auto has_no_fraction = [](double number) { return std::trunc(number) == number; };
  const auto is_evidently_whole = [&](const Value& source) {
    const DataType type = analysis.element(source);
    const bool is_rounded = source.producer() && source.producer()->is_any_of({"Floor", "Ceil", "Round"});
    return is_rounded || (is_known(type) && !is_float(type)) || is_constant_with(source, has_no_fraction, analysis);
  };
  return holds_upstream(value, is_evidently_whole, [](const Node& node) {
    return node.is_any_of({"Cast", "Add", "Sub", "Mul", "Neg", "Max", "Min"}) || has_trait(node, Trait::moves);
  });
}

/// PyTorch's &, |, ^ and ~ are exported as logical ops, whatever the type. On integers they work bit by bit.
void repair_logic(Report report, Node& node, const OperandGroup& group, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const DataType given = *std::ranges::find_if(group.types, [](DataType type) { return type != boolean; });
  const auto expected = expected_type(*node.output(), analysis);
  const auto is_mask = [&](const Value* operand) { return is_zero_or_one(*operand, analysis); };
  const auto is_pattern = [&](const Value* operand) { return analysis.constant(*operand) && !is_mask(operand); };
  const bool has_pattern = std::ranges::any_of(node.inputs(), is_pattern);
  // Masks used to be uint8, where ~ was logical. In any other integer it makes -2 of 1.
  const bool agree = std::ranges::all_of(node.inputs(), is_mask) && (!node.is("Not") || given == uint8);
  const bool is_logical = agree || is_float(given) || declared_type(*node.output()).element == boolean ||
                          (expected == boolean && !has_pattern);
  if (!is_logical) report.unsafe().help("the source may have meant either the logical op or the bitwise one");
  if (!is_logical && !group.is_mixed() && (has_pattern || expected == given)) {
    return fix_by_lowering(report, node, rewriter, [op = "Bitwise" + node.op().type](Sketch& s) {
      return Operands{s(op, Operands(std::from_range, s.inputs()))};
    });
  }
  report.fix([&] {
    cast_group(node, group, boolean, rewriter);
    if (expected == given) cast_result_back(node, given, rewriter);
  });
}

/// What else the operand may stand for than its own numbers in the right type.
std::optional<std::string_view> rival_reading(const Node& node, size_t index, DataType type, Analysis& analysis) {
  const Value& operand = *node.input(index);
  const DataType given = analysis.element(operand);
  if (is_float(given) && is_integer(type) && !is_whole(operand, analysis)) {
    return "a cast cuts off fractions, where the source may have rounded them or meant a scale";
  }
  if (node.is_any_of({"Resize", "Upsample"}) && is_float(given) != is_float(type)) {
    // Scales are 1 for the channels, and sizes repeat their number. A declared shape tells them apart too.
    const auto numbers = analysis.constant(operand).transform(&Tensor::doubles).value_or(std::vector<double>{});
    const bool like_scales = numbers.size() > 1 && numbers[1] == 1;
    const bool is_plain = numbers.size() > 1 && node.input(0) && analysis.type(*node.input(0)).size(1) > 1 &&
                          like_scales == is_float(type);
    const bool is_declared = !numbers.empty() && node.output() && declared_type(*node.output()).size(-1);
    if (!is_plain && !is_declared) return "sizes and scales may have been confused";
  }
  if (node.is("Gather") && given == uint8 && node.input(0)) {
    const auto length = analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
    const Type& indices = analysis.type(operand);
    if (indices.rank() == 1 && indices.size(0) == length) return "it may be a mask, which used to be uint8 in PyTorch";
  }
  return std::nullopt;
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
    if (group.has(complex64) || group.has(complex128)) {
      report.help("no Cast takes complex numbers; export the model again");
      return;
    }
    if (node.is_any_of({"And", "Or", "Xor", "Not"}) && node.output())
      return repair_logic(report, node, group, rewriter);
    if (const auto rival = rival_reading(node, group.inputs[0], *type, rewriter.analysis))
      report.unsafe().help("{}", *rival);
    report.fix([&] { cast_group(node, group, *type, rewriter); });
    return;
  }
}

}  // namespace

extern const Rule fixed_type_input{
    .name = "fixed-type-input",
    .summary = "A shape, an index, a scale or a condition has another type than the one that the standard fixes.",
    .symptom = "Type 'tensor(int32)' of input parameter (shape) of operator (Reshape) in node (x) is invalid",
    .remedy =
        "Cast that operand. That is only a guess for floats that may have fractions, for integers in And, Or, Xor and "
        "Not that may be meant bit by bit, and for scales that may be sizes. So is restoring scales that float16 has "
        "rounded.",
    .meaning = Meaning::supplied,
    .on_node = cast_fixed_inputs};

}  // namespace onnxfix
