// See rewrite/type_search.h for where the type comes from.
//
//   g (float[n,4] x) => (y) { y = Relu(x) }      becomes      ... => (float[n,4] y)

#include "rewrite/rewriter.h"
#include "rewrite/type_search.h"

namespace onnxfix {
namespace {

void declare_outputs(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  TypeSearch search(model, {std::from_range, graph.outputs()}, rewriter.analysis, rewriter.trials);
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Value& output = *graph.outputs()[i];
    Type& declared = graph.output_annotation(i).type;
    if (suffices_for_interface(declared) || rewriter.follows_open_error(output)) continue;

    // Beside an undefined element type, a shape is only a placeholder.
    Type type = declared.is_complete() ? declared : Type{.extra = declared.extra};
    if (contradicts(type, rewriter.analysis.type(output))) continue;  // wrong-output-type comes first.
    type = search.complete(output, type);
    const bool found = suffices_for_interface(type);
    Report report =
        rewriter.report(Use{&graph.sink(), i}, "the output '{}' has no {}{}", output.name,
                        declared.is_complete() ? "shape" : "type", found ? fmt::format("; it is {}", type) : "");
    if (found) {
      report.fix([&] {
        if (!declared.is_complete()) rewriter.change_output(output.name, PortChange::Kind::type);
        rewriter.change_output(output.name, PortChange::Kind::shape);
        declared = type;
      });
    } else if (search.varies(output)) {
      report.help("its rank differs from run to run, and ONNX wants one; export the model again with a single rank");
    } else {
      report.help("{}", rewriter.trials
                            ? "neither inference nor a run finds it; export the model again"
                            : "inference can't find it; a repair runs the model to see, unless --no-verify is given");
    }
  }
}

}  // namespace

extern const Rule missing_output_type{
    .name = "missing-output-type",
    .summary = "An output of the model has no element type, or not even a rank.",
    .symptom =
        "Field 'shape' of 'type' is required but missing.\nField 'type' of 'value_info' is required but missing.",
    .remedy = "Infer it. Where inference can't, run the model on made-up inputs and declare the rank that it gives.",
    .phase = Phase::annotations,
    .on_model = declare_outputs};

}  // namespace onnxfix
