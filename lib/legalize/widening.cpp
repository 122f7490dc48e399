// Most versions of an op only add element types. Going down, such a node computes in a wider type.

#include <array>

#include "legalize/version_change.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The types in which the op gives the same result, once that is cast back. Integers wrap either way.
std::vector<DataType> wider_types(DataType type, const OpName& op) {
  const OpTraits& traits = *find_traits(op);
  // QuantizeLinear divides in the type of its scale. The other quantizers compute in float32 whatever their scales are.
  if (op.type == "Cast" || op.type == "QuantizeLinear") return {};
  if (type == float16 || type == bfloat16) return {float32};
  if (type == boolean && traits.only_selects()) return {uint8, int32, float32};
  if (!is_integer(type) || traits.has(Trait::quantized) || bit_width(type) == 64) return {};
  if (bit_width(type) == 32) return {int64};
  return traits.only_selects() ? std::vector{int32, float32} : std::vector{int32};
}

}  // namespace

void widen_types(Form& form, const Schema& source, const Schema& target, Sketch& s) {
  for (size_t i = 0; i < form.inputs.size(); ++i) {
    const Parameter* before = source.input(i);
    const Parameter* after = target.input(i);
    if (!form.inputs[i] || !before || !after || (i > 0 && before->name != after->name)) continue;
    const Type type = s.analysis().type(*form.inputs[i]);
    if (!type.is_complete() || after->allows(type)) continue;

    const auto candidates = type.is_tensor() ? wider_types(type.element, form.op) : std::vector<DataType>{};
    const auto wide = std::ranges::find_if(candidates, [&](DataType one) { return after->allows(one); });
    if (wide == candidates.end()) s.decline("it takes no {} at opset {}", constraint_name(type), s.opset());
    const auto is_bound = [&](const Parameter* other) {
      return other && other->type_variable == before->type_variable;
    };
    for (size_t j = 0; j < form.inputs.size(); ++j) {
      if (form.inputs[j] && is_bound(source.input(j))) form.inputs[j] = &s.cast(*form.inputs[j], *wide);
    }
    for (size_t j = 0; j < form.output_count; ++j) {
      if (is_bound(source.output(j))) form.then(j, [&s, type](Value& y) -> Value& { return s.cast(y, type.element); });
    }
  }
}

}  // namespace onnxfix
