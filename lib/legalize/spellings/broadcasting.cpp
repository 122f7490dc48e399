// Elementwise ops with less left to broadcasting, which many runtimes know only in part.

#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/spellings.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

Value& broadcast_result(Sketch& s) {
  const bool broadcasts = has_trait(s.original, Trait::broadcasts) || s.original.is("PRelu");
  if (!broadcasts || s.opset() < 7 || std::ranges::contains(s.inputs(), nullptr)) s.decline("it doesn't broadcast");
  return own_result(s);
}

Value& on_changed_operands(Sketch& s, const std::function<Value&(Value&)>& change) {
  Operands inputs;
  for (Value* input : s.inputs()) inputs.emplace_back(change(*input));
  if (std::ranges::equal(inputs, s.inputs(), {}, &Operand::value)) s.decline("its operands have that form already");
  return *same_op_on(s, inputs, s.attributes).front().value;
}

Value& with_rank(Sketch& s, Value& x, int64_t rank) {
  if (s.rank(x) == rank) return x;
  Ints sizes = sizes_of(s, x);
  if (std::ranges::count(sizes, -1) > 1) return unsqueezed(s, x, counting(0, rank - s.rank(x)));
  sizes.insert(sizes.begin(), static_cast<size_t>(rank - s.rank(x)), 1);
  return in_shape(s, x, sizes);
}

Operands on_equal_ranks(Sketch& s) {
  const int64_t rank = s.rank(broadcast_result(s));
  return {on_changed_operands(s, [&](Value& x) -> Value& { return with_rank(s, x, rank); })};
}

Operands on_equal_shapes(Sketch& s) {
  const Shape shape = full_shape_of(s, broadcast_result(s));
  return {on_changed_operands(
      s, [&](Value& x) -> Value& { return expanded_to(s, with_rank(s, x, std::ssize(shape)), shape); })};
}

/// For runtimes that have no scalars, or no tensors of a high rank.
Operands on_single_rows(Sketch& s) {
  const Shape shape = full_shape_of(s, broadcast_result(s));
  Value& row = on_changed_operands(s, [&](Value& x) -> Value& {
    const bool is_one_number = element_count(full_shape_of(s, x)) == 1;
    return in_shape(s, is_one_number ? x : expanded_to(s, with_rank(s, x, std::ssize(shape)), shape), {1, -1});
  });
  return {in_shape(s, row, shape)};
}

Operands two_at_a_time(Sketch& s) {
  if (s.inputs().size() == 2) s.decline("it has two operands already");
  Value* result = &s.input(0);
  for (size_t i = 1; i < s.inputs().size(); ++i) result = &s(s.original.op(), {result, s.input(i)});
  return {result};
}

}  // namespace

Spellings broadcasting_spellings() {
  return {
      {"", "its operands have the same rank now", on_equal_ranks},
      {"", "its operands are expanded to the same shape", on_equal_shapes},
      {"", "its operands are flattened", on_single_rows},
      {"Max Min", "written for two operands at a time", two_at_a_time},
  };
}

}  // namespace onnxfix
