#include "verify/region_form.h"

#include "io/encode.h"

namespace onnxfix {
namespace {

void append_nodes(std::span<const Node* const> nodes, std::string& form) {
  for (const Node* node : nodes) {
    form += fmt::format("{}(", node->op());
    for (const Attribute& attribute : node->attributes()) {
      form += encode_attribute(attribute, Weights::left_out).flatten();
    }
    for (const Value* input : node->inputs()) {
      // A single float is an exponent, an epsilon or a bound, which decides what values are hard.
      const LiteralRef stored = input ? input->initializer() : nullptr;
      const bool is_parameter = stored && is_float(stored->type) && element_count(stored->shape()) == 1;
      form += is_parameter && !stored->defect() ? fmt::format("{},", stored->load().only_double()) : input ? "x," : ",";
    }
  }
}

}  // namespace

std::string form_of(const Region& region, const Lineage& lineage, Analysis& analysis) {
  std::string form;
  append_nodes(region.old_nodes, form);
  form += "=>";
  append_nodes(region.new_nodes, form);
  for (const ValuePair& start : region.starts) {
    const Facts& facts = analysis.facts(lineage.in_edited(*start.result));
    form += fmt::format(" {} {}", facts.type.element, facts.constant ? "constant" : "");
    for (const Dim& dim : facts.type.dims.value_or(Dims{})) form += dim.size ? '#' : '?';
  }
  return form;
}

}  // namespace onnxfix
