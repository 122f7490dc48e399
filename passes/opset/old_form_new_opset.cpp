#include "legalize/forms.h"
#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

/// A node may also be half converted, with `axes` still an attribute beside the options of its new version.
void move_attributes_to_inputs(Node& node, const Schema& schema, Rewriter& rewriter) {
  for (size_t i = 1; i < schema.inputs.size(); ++i) {
    const std::string& name = schema.inputs[i].name;
    const Attribute* attribute = node.attributes().find(name);
    const auto numbers = attribute ? value_as<Ints>(attribute->value) : std::nullopt;
    if (!numbers || node.input(i) || schema.attribute(name) || !schema.inputs[i].allows(DataType::int64)) continue;
    if (kind_of(attribute->value) != AttributeKind::integers) continue;
    rewriter.report(node, "{} takes '{}' as an input at opset {}", node.op(), name, *node.opset()).fix([&] {
      node.set_input(i, &rewriter.before(node).ints(*numbers));
      node.erase_attribute(name);
    });
  }
}

void upgrade_node(Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  if (!schema || !schema->standard || rewriter.has_open_error(node) || node.is("Upsample")) return;
  const auto misfit = schema->deprecated ? "it is deprecated" : form_misfit(*schema, node);
  // The first version of Concat had a default axis, but one that is missing today was more likely forgotten.
  if (!misfit || (node.is("Concat") && !node.attributes().has("axis"))) return;
  const int64_t from = written_opset(node, *node.opset());
  if (from < *node.opset() || schema->deprecated) {
    repair_form(node, from, rewriter,
                fmt::format("{} has an older form than opset {}: {}", node.op(), *node.opset(), *misfit));
  } else if (from == *node.opset()) {
    move_attributes_to_inputs(node, *schema, rewriter);
  }
}

}  // namespace

extern const Rule old_form_new_opset{
    .name = "old-form-new-opset",
    .summary = "A node is written for an older opset than the model imports, or its op is deprecated by then.",
    .symptom =
        "Unrecognized attribute: axes for operator ReduceMean\n"
        "Node (Resize_3) has input size 2 not in range [min=3, max=4]\n"
        "Op registered for Scatter is deprecated in domain_version of 11",
    .remedy = "Take that node alone from the newest version that it fits up to the model's opset, keeping its meaning.",
    .on_node = upgrade_node};

}  // namespace onnxfix
