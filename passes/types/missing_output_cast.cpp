
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Between floats, or where the values stay what they are. An integer that is declared float may have been
/// divided wrongly further up, and a Cast would hide that.
bool is_harmless(DataType from, DataType to) {
  if (is_float(from)) return is_float(to) && bit_width(to) >= 16;
  return holds_all(to, from) && (from == DataType::boolean || is_integer(to));
}

void cast_outputs(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Value& value = *graph.outputs()[i];
    const Type& declared = graph.output_annotation(i).type;
    const Type& actual = rewriter.analysis.type(value);
    const DataType from = actual.element;
    const DataType to = declared.element;
    if (!actual.is_tensor() || !declared.is_tensor() || from == to || !is_harmless(from, to)) continue;
    if (!value.producer() || rewriter.follows_open_error(value)) continue;
    rewriter.report(value, "the output '{}' is declared {}, but the graph gives {}", value.name, to, from).fix([&] {
      Value& result = rewriter.at_end(graph).cast(value, to);
      std::swap(value.name, result.name);
      value.annotation.reset();
      for (const Use& use : std::vector(std::from_range, value.uses())) {
        if (use.is_graph_output()) use.node->set_input(use.index, &result);
      }
    });
  }
}

}  // namespace

extern const Rule missing_output_cast{
    .name = "missing-output-cast",
    .summary = "An output is declared with another float type, or a wider integer, than the graph gives it.",
    .symptom =
        "Type Error: Type (tensor(float16)) of output arg (y) of node (Mul) does not match expected type "
        "(tensor(float))",
    .remedy = "Add a Cast, so that callers get the type that is declared.",
    .phase = Phase::annotations,
    .meaning = Meaning::converted,
    .on_model = cast_outputs};

}  // namespace onnxfix
