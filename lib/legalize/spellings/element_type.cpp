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

}  // namespace

Spellings element_type_spellings() {
  using enum DataType;
  return {
      {"", "computed in float32", in_wider_type<float32>},
      {"", "computed in int32", in_wider_type<int32>},
      {"", "computed in int64", in_wider_type<int64>},
      {"Cast", "cast by way of int32", cast_in_two_steps<int32>},
      {"Cast", "cast by way of float32", cast_in_two_steps<float32>},
  };
}

}  // namespace onnxfix
