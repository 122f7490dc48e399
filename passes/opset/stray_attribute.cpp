#include <array>

#include "base/text.h"
#include "legalize/forms.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Whether the op does the same without it, by all accounts.
bool says_nothing(const Node& node, const Attribute& stray) {
  // Caffe2's exporter wrote these on any op.
  const std::array<Attribute, 3> usual{{{"is_test", 1}, {"spatial", 1}, {"order", "NCHW"}}};
  const auto is_usual = [&](const Attribute& one) { return one.name == stray.name && one.value == stray.value; };
  const auto is_default = [&](const Schema& version) {
    const AttributeSpec* spec = version.attribute(stray.name);
    return spec && spec->fallback == stray.value;
  };
  return stray.name == "consumed_inputs" || std::ranges::any_of(usual, is_usual) ||
         std::ranges::any_of(schema_versions(node.op()), is_default);
}

/// The attribute that the node lacks, and that `stray` may be meant for.
std::optional<std::string> intended_name(const Node& node, const Schema& schema, const Attribute& stray) {
  Strings names;
  for (const AttributeSpec& spec : schema.attributes) {
    if (!node.attributes().has(spec.name) && spec.kind == kind_of(stray.value)) names.push_back(spec.name);
  }
  return nearest(stray.name, names);
}

void remove_strays(Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  const auto is_stray = [&](const Attribute& one) {
    return !schema->attribute(one.name) && !one.name.starts_with("__");
  };
  if (!schema || !newest_opset(node.op().domain)) return;  // Only the standard lists all attributes.
  if (std::ranges::none_of(node.attributes(), is_stray) || rewriter.has_open_error(node)) return;
  if (written_opset(node, *node.opset()) != *node.opset()) return;  // Another version of the op takes it as it is.

  for (const Attribute& stray : Attributes(node.attributes())) {
    if (!is_stray(stray)) continue;
    const auto remove = [&] { node.erase_attribute(stray.name); };
    // onnxruntime runs its own LayerNormalization with any attributes, and reads only those that it knows.
    if (says_nothing(node, stray) || (!schema->standard && node.is("LayerNormalization"))) {
      rewriter.report(node, "{} has no attribute '{}', and does the same without", node.op(), stray.name).fix(remove);
    } else if (const auto name = intended_name(node, *schema, stray)) {
      rewriter.report(node, "{} has no attribute '{}'; did you mean '{}'?", node.op(), stray.name, *name)
          .meaning(Meaning::supplied)
          .help("rename it")
          .guess(2, [&](size_t choice) {
            if (choice == 0) node.set_attribute(*name, stray.value);
            remove();
          });
    } else {
      rewriter.report(node, "{} has no attribute '{}'", node.op(), stray.name)
          .unsafe()
          .help("remove it, unless the exporter meant it to do something")
          .fix(remove);
    }
  }
}

}  // namespace

extern const Rule stray_attribute{
    .name = "stray-attribute",
    .summary = "A node has an attribute that fits no version of its op.",
    .symptom = "Unrecognized attribute: perm for operator Relu",
    .remedy =
        "Remove it if it evidently changes nothing. Otherwise it may stand for something that the exporter "
        "meant, so removing it, or correcting its spelling, is unsafe.",
    .on_node = remove_strays};

}  // namespace onnxfix
