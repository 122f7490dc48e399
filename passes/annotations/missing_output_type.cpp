// An output's type is looked for in the cheapest evidence first: inference, inference with numbers for the dynamic
// dims, an annotation of the same value, and last a run. A run gives only the rank, since sizes may differ from run to
// run.
//
//   g (float[n,4] x) => (y) { y = Relu(x) }      becomes      ... => (float[n,4] y)

#include "analysis/claims.h"
#include "analysis/trial_shapes.h"
#include "rewrite/rewriter.h"
#include "trial/trials.h"

namespace onnxfix {
namespace {

/// Only the rank, since sizes may differ from run to run.
Type ranked_like(Type type) {
  if (type.dims) type.dims = Dims(type.dims->size());
  return type;
}

/// The types that the outputs have on made-up inputs. Unknown where two runs disagree, or none succeeds.
std::vector<Type> observed_types(const Graph& graph, Analysis& analysis, const Trials& trials) {
  std::vector<Type> types(graph.outputs().size());
  bool first = true;
  const auto observe = [&](const TestInputs& inputs) {
    const std::vector<Datum> outputs = trials.run(graph, inputs.feed);
    for (size_t i = 0; i < types.size(); ++i) {
      const Type seen = outputs[i].is_tensor()
                            ? ranked_like(Type::tensor(outputs[i].tensor().type(), outputs[i].tensor().shape()))
                            : Type{};
      types[i] = first || types[i] == seen ? seen : Type{};
    }
    first = false;
  };
  try {
    try_test_inputs(graph, analysis, {}, 2, [&](const TestInputs& inputs) {
      try {
        observe(inputs);
        return true;
      } catch (const Invalid&) {
        return false;
      }
    });
  } catch (const Error&) {
    return std::vector<Type>(types.size());
  }
  return types;
}

void declare_outputs(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  std::optional<TrialShapes> trial;
  std::optional<std::vector<Type>> observed;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Value& output = *graph.outputs()[i];
    Type& declared = graph.output_annotation(i).type;
    if (suffices_for_interface(declared) || rewriter.follows_open_error(output)) continue;

    // Beside an undefined element type, a shape is only a placeholder.
    Type type = declared.is_complete() ? declared : Type{.extra = declared.extra};
    const auto learn = [&](const Type& evidence) {
      if (evidence.is_complete() && !contradicts(type, evidence)) type = corrected(type, evidence);
      return suffices_for_interface(type);
    };
    const Type known = rewriter.analysis.type(output);
    if (contradicts(type, known)) continue;  // wrong-output-type comes first.
    const bool may_run = rewriter.trials != nullptr;
    const bool found =
        learn(known) || learn(ranked_like((trial ? *trial : trial.emplace(model)).type(output))) ||
        learn(output.annotation.value_or(Annotation{}).type) ||
        (may_run &&
         learn(
             (observed ? *observed : observed.emplace(observed_types(graph, rewriter.analysis, *rewriter.trials)))[i]));
    Report report =
        rewriter.report(Use{&graph.sink(), i}, "the output '{}' has no {}{}", output.name,
                        declared.is_complete() ? "shape" : "type", found ? fmt::format("; it is {}", type) : "");
    if (found) {
      report.fix([&] {
        if (!declared.is_complete()) rewriter.change_output(output.name, PortChange::Kind::type);
        rewriter.change_output(output.name, PortChange::Kind::shape);
        declared = type;
      });
    } else {
      report.help("{}", may_run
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
