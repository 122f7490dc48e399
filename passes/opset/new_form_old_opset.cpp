#include "legalize/forms.h"
#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

void reconcile(Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  const auto misfit = is_in_force(schema) ? form_misfit(*schema, node) : std::nullopt;
  if (!misfit || rewriter.has_open_error(node)) return;
  const int64_t from = written_opset(node, *node.opset());
  if (from <= *node.opset()) return;
  repair_form(node, from, rewriter,
              fmt::format("{} has the form of opset {}; at {}, {}", node.op(), from, *node.opset(), *misfit));
}

}  // namespace

extern const Rule new_form_old_opset{
    .name = "new-form-old-opset",
    .summary = "A node has inputs or attributes that its op only got in a later opset than the model imports.",
    .symptom =
        "Node (Split_11) has input size 2 not in range [min=1, max=1]\n"
        "Unrecognized attribute: reduction for operator ScatterND",
    .remedy =
        "Rewrite the node in the older form. If there is none, as for axes that aren't constant, "
        "convert the rest of the model to the later opset. A quantizer takes the model there in any case.",
    .on_node = reconcile};

}  // namespace onnxfix
