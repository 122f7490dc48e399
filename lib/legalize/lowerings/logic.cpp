// Logic in arithmetic. Each result is 0 or 1 before it is cast back, since some runtimes keep truth values in floats
// and do nothing for a Cast.

#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

Value& zero_or_one(Sketch& s, size_t input) {
  if (s.attributes.has("axis")) s.decline("it broadcasts along an axis");
  return precomputed(s, s.cast(s.input(input), DataType::float32));
}

Operands as_truth(Sketch& s, Value& number) { return {s.cast(number, DataType::boolean)}; }

Operands logical_not(Sketch& s) { return as_truth(s, s("Sub", {s.scalar(DataType::float32, 1), zero_or_one(s, 0)})); }
Operands logical_and(Sketch& s) { return as_truth(s, s("Mul", {zero_or_one(s, 0), zero_or_one(s, 1)})); }

Operands logical_or(Sketch& s) {
  Value &a = zero_or_one(s, 0), &b = zero_or_one(s, 1);
  return as_truth(s, s("Sub", {s("Add", {a, b}), s("Mul", {a, b})}));
}

Operands logical_xor(Sketch& s) { return as_truth(s, s("Abs", {s("Sub", {zero_or_one(s, 0), zero_or_one(s, 1)})})); }

}  // namespace

Lowerings logic_lowerings() {
  return {{"And", logical_and}, {"Not", logical_not}, {"Or", logical_or}, {"Xor", logical_xor}};
}

}  // namespace onnxfix
