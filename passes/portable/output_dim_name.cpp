#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void derive_names(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  std::unordered_set<std::string> given;
  for (const Value* input : graph.inputs()) {
    for (const Dim& dim : rewriter.analysis.type(*input).dims.value_or(Dims{})) given.insert(dim.symbol);
  }
  given.insert("");
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Value& output = *graph.outputs()[i];
    Type declared = graph.output_annotation(i).type;
    const Type& inferred = rewriter.analysis.type(output);
    if (!declared.dims || rewriter.follows_open_error(output)) continue;
    for (size_t axis = 0; axis < declared.dims->size(); ++axis) {
      Dim& dim = (*declared.dims)[axis];
      if (given.contains(dim.symbol)) continue;
      const Dim found = inferred.rank() == declared.rank() ? (*inferred.dims)[axis] : Dim{};
      dim.size = found.size;
      dim.symbol = given.contains(found.symbol) ? found.symbol : "";
    }
    if (declared == graph.output_annotation(i).type) continue;
    rewriter
        .report(Use{&graph.sink(), i}, "'{}' is {}, by the names of the inputs' dims, not {}", output.name, declared,
                graph.output_annotation(i).type)
        .fix([&] {
          rewriter.change_output(output.name, PortChange::Kind::shape);
          graph.output_annotation(i).type = declared;
        });
  }
}

}  // namespace

extern const Rule output_dim_name{
    .name = "output-dim-name",
    .summary =
        "An output names a dim as no input does, such as unk__7. A runtime that solves for dims by name can't connect "
        "it to the inputs.",
    .symptom = "Impossible to unify Sym(unk__7) with Sym(unk__6)",
    .remedy = "Use the input's name or the number that inference finds, and otherwise no name.",
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_model = derive_names};

}  // namespace onnxfix
