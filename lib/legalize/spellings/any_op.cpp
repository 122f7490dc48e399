// Spellings that know nothing of the op.

#include <ranges>

#include "legalize/same_op.h"
#include "legalize/spellings.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

/// Nothing if it depends on an input, or on chance.
std::optional<Tensor> computed_constant(const Value* value, const Value* stand_in, Sketch& s) {
  // Some importers know a Constant only with the attribute `value`, and not with `value_ints` and the like.
  const bool is_plain =
      value && value->is_stored() && (!value->producer() || value->producer()->attributes().has("value"));
  if (!value || is_plain) return std::nullopt;
  const std::optional<Tensor> small = stand_in ? s.analysis().constant(*stand_in) : std::nullopt;
  return small ? small : evaluate_constant(*value);
}

Operands as_its_result(Sketch& s) {
  Operands results;
  for (const auto [index, output] : std::views::enumerate(s.original.outputs())) {
    const std::optional<Tensor> content = s.wants(index) ? computed_constant(output, nullptr, s) : std::nullopt;
    if (s.wants(index) && !content) s.decline("its result varies");
    results.emplace_back(content ? &s.constant(*content) : nullptr);
  }
  return results;
}

Operands on_stored_operands(Sketch& s) {
  Operands inputs = own_inputs(s);
  bool has_folded = false;
  for (const auto [input, original] : std::views::zip(inputs, s.original.inputs())) {
    const std::optional<Tensor> content = computed_constant(original, input.value, s);
    if (content) input = s.constant(*content);
    has_folded = has_folded || content;
  }
  if (!has_folded) s.decline("it has no computed constant among its operands");
  return same_op_on(s, inputs, s.attributes);
}

Operands with_defaults_spelled_out(Sketch& s) {
  const Schema* schema = find_schema(s.original);
  if (!schema) s.decline("its op is unknown");
  Attributes attributes = s.attributes;
  for (const AttributeSpec& spec : schema->attributes) {
    const bool has_default = !std::holds_alternative<std::monostate>(spec.fallback);
    if (has_default && !attributes.has(spec.name)) attributes.set({spec.name, spec.fallback});
  }
  if (attributes.size() == s.attributes.size()) s.decline("it leaves no attribute to its default");
  return same_op_on(s, own_inputs(s), attributes);
}

}  // namespace

Spellings any_op_spellings() {
  return {
      {"", "replaced by its constant result", as_its_result},
      {"", "its constant operands are stored now", on_stored_operands},
      {"", "its default attributes are spelled out", with_defaults_spelled_out},
  };
}

}  // namespace onnxfix
