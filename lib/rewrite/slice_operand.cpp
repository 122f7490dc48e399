#include "rewrite/slice_operand.h"

#include <array>

#include "ir/cast.h"

namespace onnxfix {
namespace {

using Numbers = std::span<const std::optional<int64_t>>;

/// A value like `old` that has the numbers that are given, and takes the others from where `old` does.
Value& rebuilt(Value& old, Numbers numbers, Emitter& emit) {
  Analysis& analysis = emit.analysis();
  const Type type = analysis.type(old);
  if (std::ranges::all_of(numbers, &std::optional<int64_t>::has_value)) {
    Ints all;
    for (const auto& number : numbers) all.push_back(*number);
    return emit.constant(cast(Tensor::of(type.static_shape().value_or(Shape{std::ssize(all)}), all), type.element));
  }
  if (std::ranges::none_of(numbers, &std::optional<int64_t>::has_value)) return old;

  const Node& maker = *old.producer();
  const auto length = [&](const Value* part) { return part ? analysis.type(*part).size(0) : std::nullopt; };
  const bool joined = maker.is("Concat") &&
                      std::ranges::all_of(maker.inputs(), [&](const Value* part) { return length(part).has_value(); });
  Operands parts;
  if (joined) {
    for (Value* part : maker.inputs()) {
      const Numbers own = numbers.first(static_cast<size_t>(*length(part)));
      parts.emplace_back(rebuilt(*part, own, emit));
      numbers = numbers.subspan(own.size());
    }
  } else {
    for (int64_t i = 0; const auto& number : numbers) {
      parts.emplace_back(number ? emit.constant(cast(Tensor::list(Ints{*number}), type.element))
                                : emit("Gather", {old, emit.ints({i})}));
      ++i;
    }
  }
  return emit("Concat", parts, {{"axis", 0}});
}

}  // namespace

SliceOperand::SliceOperand(Node& slice, Role role, Analysis& analysis) : slice_(slice), role_(role) {
  const Value* input = slice.input(role);
  if (const auto all = input ? analysis.ints(input) : slice.attributes().optional<Ints>(name())) {
    numbers_.assign_range(*all);
  } else if (input) {
    for (const Dim& element : analysis.facts(*input).elements.value_or(Dims{})) numbers_.push_back(element.size);
  }
}

std::string_view SliceOperand::name() const { return std::array{"", "starts", "ends", "axes", "steps"}[role_]; }

std::optional<int64_t> SliceOperand::at(size_t index, int64_t fallback) const {
  if (!is_given()) return fallback;
  return index < numbers_.size() ? numbers_[index] : std::nullopt;
}

void SliceOperand::rewrite(const std::vector<std::optional<int64_t>>& changed, Rewriter& rewriter) const {
  auto merged = numbers_;
  for (size_t i = 0; i < merged.size(); ++i) merged[i] = changed[i] ? changed[i] : merged[i];
  if (Value* input = slice_.input(role_)) {
    Emitter emit = rewriter.before(slice_);
    return slice_.set_input(role_, &rebuilt(*input, merged, emit));
  }
  Ints all;
  for (const auto& number : merged) all.push_back(*number);
  slice_.set_attribute(std::string(name()), all);
}

}  // namespace onnxfix
