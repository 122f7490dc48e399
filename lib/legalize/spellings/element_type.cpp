// The same op on another element type, where that gives the same results.

#include "legalize/same_op.h"
#include "legalize/spellings.h"
#include "legalize/workaround.h"

namespace onnxfix {
namespace {

template <DataType wide>
Operands in_wider_type(Sketch& s) {
  const TypeChoice types = variables_that_widen(*own_result(s).producer(), s.analysis(), wide);
  if (types.empty()) s.decline("it can't be computed in {}", wide);
  return with_types(s, types);
}

/// A Cast by way of a type that holds all the values of its input.
template <DataType middle>
Operands cast_in_two_steps(Sketch& s) {
  const DataType from = s.element(s.input(0)), to = s.element(own_result(s));
  // A float that is out of range doesn't wrap around as an integer does.
  const bool loses_wrapping = is_float(middle) && is_integer(from) && is_integer(to) && !holds_all(to, from);
  if (from == middle || to == middle || !holds_all(middle, from) || loses_wrapping || to == DataType::string) {
    s.decline("it can't go by way of {}", middle);
  }
  return same_op_on(s, {s.cast(s.input(0), middle)}, s.attributes);
}

/// For runtimes that keep all numbers in floats and skip every Cast: the number is made what the Cast would make it.
Operands cast_of_whole_numbers(Sketch& s) {
  const DataType from = s.element(s.input(0)), to = s.element(own_result(s));
  if (to == DataType::boolean && (is_float(from) || is_integer(from))) {
    Value& magnitude = s("Abs", {is_float(from) ? s.input(0) : s.cast(s.input(0), DataType::float32)});
    return {s.cast(s("Ceil", {s("Min", {magnitude, s.like(magnitude, 1)})}), to)};
  }
  if (!is_float(from) || !is_integer(to)) s.decline("it doesn't round");
  const auto whole_part = [&](Value& x) { return &s("Floor", {s("Relu", {x})}); };
  return {s.cast(s("Sub", {whole_part(s.input(0)), whole_part(s("Neg", {s.input(0)}))}), to)};
}

}  // namespace

Spellings element_type_spellings() {
  using enum DataType;
  return {
      {"", "computed in float32", in_wider_type<float32>},
      {"", "computed in int32", in_wider_type<int32>},
      {"", "computed in int64", in_wider_type<int64>},
      {"Cast", "rounded before the Cast", cast_of_whole_numbers},
      {"Cast", "cast by way of int32", cast_in_two_steps<int32>},
      {"Cast", "cast by way of float32", cast_in_two_steps<float32>},
  };
}

}  // namespace onnxfix
