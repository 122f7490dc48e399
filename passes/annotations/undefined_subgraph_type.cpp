#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_undefined(const Type& type) { return type.kind != Type::Kind::unknown && !type.is_complete(); }

/// onnxruntime infers a nested graph before it has typed the inputs of the one around it.
bool is_read_by_nested_graph(const Value& value) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) { return &use.node->graph() != &value.graph(); });
}

void retype_input(Value& input, size_t index, Rewriter& rewriter) {
  const Type declared = input.annotation.value_or(Annotation{}).type;
  Type known = rewriter.analysis.type(input);
  const bool is_loop_state = input.graph().owner()->is("Loop") && index < 2;
  if (is_loop_state) known = Type::tensor(index == 0 ? DataType::int64 : DataType::boolean, Dims{});
  const bool needs_type = (is_loop_state || is_read_by_nested_graph(input)) && known.is_complete();
  if (!is_undefined(declared) && !(needs_type && !declared.is_complete())) return;
  rewriter.report(input, "the input '{}' has no element type", input.name).fix([&] {
    input.annotation->type = needs_type ? known : Type{};
  });
}

void retype_interface(Graph& graph, Rewriter& rewriter) {
  if (!graph.owner()) return;
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    if (graph.inputs()[i]->annotation) retype_input(*graph.inputs()[i], i, rewriter);
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Type& declared = graph.output_annotation(i).type;
    if (!is_undefined(declared)) continue;
    rewriter.report(Use{&graph.sink(), i}, "the output '{}' has no element type", graph.outputs()[i]->name).fix([&] {
      declared = {};
    });
  }
}

}  // namespace

extern const Rule undefined_subgraph_type{
    .name = "undefined-subgraph-type",
    .summary = "An input or output of a subgraph has a tensor type without an element type. The checker passes it.",
    .symptom = "Invalid tensor data type 0.",
    .remedy =
        "Remove the whole type, since the shape beside it is only a placeholder. Where onnxruntime needs one (a "
        "Loop's count and condition, an input that a nested graph reads), fill it in from the parent node.",
    .phase = Phase::annotations,
    .on_graph = retype_interface};

}  // namespace onnxfix
