
#include "base/json.h"
#include "io/metadata.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

const OpName zip_map{"ZipMap", "ai.onnx.ml"};

/// The value and its copies, if they are only returned from the model.
std::optional<std::vector<Value*>> returned_copies(Value& value) {
  std::vector<Value*> copies{&value};
  for (size_t i = 0; i < copies.size(); ++i) {
    for (const Use& use : copies[i]->uses()) {
      if (use.is_graph_output() && use.node->graph().is_main()) continue;
      if (!use.node->is("Identity") || !use.node->output()) return std::nullopt;
      copies.push_back(use.node->output());
    }
  }
  return copies;
}

/// As a JSON list.
std::string labels_of(const Node& node) {
  if (!node.attributes().has("classlabels_strings"))
    return to_string(node.attributes().get<Ints>("classlabels_int64s"));
  return json_list(node.attributes().get<Strings>("classlabels_strings"));
}

void return_tensor(Node& node, Rewriter& rewriter) {
  const auto copies = node.input(0) && node.output() ? returned_copies(*node.output()) : std::nullopt;
  if (!copies) return;
  const std::string labels = labels_of(node);
  const Type type = rewriter.analysis.type(*node.input(0));
  rewriter.report(node, "'{}' is now {}, with a column for each class", node.output()->name, type).fix([&] {
    node.set_op("Identity");
    node.set_attributes({});
    for (Value* copy : *copies) {
      rewriter.supply(*copy);
      copy->annotation.reset();
      for (const Use& use : copy->uses()) {
        if (use.is_graph_output()) use.node->graph().output_annotation(use.index).type = type;
      }
      if (!copy->is_output()) continue;
      rewriter.change_output(copy->name, PortChange::Kind::type);
      rewriter.change_output(copy->name, PortChange::Kind::shape);
      set_metadata(rewriter.model, copy->name + ".labels", labels);
    }
  });
}

}  // namespace

extern const Rule zipmap_output{
    .name = "zipmap-output",
    .summary =
        "A classifier returns its probabilities as a sequence of maps, and --without or the target rules out ZipMap.",
    .symptom = "Unsupported ONNX Type 'ONNX_TYPE_SEQUENCE' for I/O 'output_probability'\nUnimplemented(ZipMap)",
    .remedy =
        "Return the tensor of probabilities under the same name. The metadata entry NAME.labels lists the classes "
        "in the order of its columns, as JSON.",
    .phase = Phase::conversions,
    .meaning = Meaning::supplied,
    .wanted = [](const Conversions& conversions) { return conversions.target().who_lacks(zip_map).has_value(); },
    .ops = {"ai.onnx.ml.ZipMap"},
    .on_node = return_tensor};

}  // namespace onnxfix
