#include "analysis/claims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Whether the declared type could be the intent, and the graph at fault: an integer division declared as float.
bool may_be_meant(const Type& declared, const Value& output, const Type& known) {
  if (is_float(declared.element) && is_float(known.element)) return false;
  const Schema* schema = output.producer() ? find_schema(*output.producer()) : nullptr;
  const Parameter* formal = schema ? schema->output(output.index()) : nullptr;
  return formal && formal->allows(declared);
}

void correct_outputs(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Value& output = *graph.outputs()[i];
    Type& declared = graph.output_annotation(i).type;
    const Type known = rewriter.analysis.type(output);
    if (!contradicts(declared, known) || rewriter.follows_open_error(output)) continue;
    Report report =
        rewriter.report(Use{&graph.sink(), i}, "'{}' is declared as {}, but is {}", output.name, declared, known);
    const bool has_other_type = contradicts(declared.without_shapes(), known);
    if (has_other_type && may_be_meant(declared, output, known))
      report.unsafe().help("a Cast may be missing further up");
    report.fix([&] {
      if (has_other_type || !declared.is_complete()) rewriter.change_output(output.name, PortChange::Kind::type);
      rewriter.change_output(output.name, PortChange::Kind::shape);
      declared = corrected(declared, known);
    });
  }
}

}  // namespace

extern const Rule wrong_output_type{
    .name = "wrong-output-type",
    .summary = "The declared shape or element type of an output is not what the graph computes.",
    .symptom =
        "Expected shape from model of {-1,1} does not match actual shape of {1,2} for output probabilities\n"
        "Mismatch between number of source and target dimensions. Source=2 Target=1\n"
        "[TypeInferenceError] Inferred elem type differs from existing elem type: (INT64) vs (FLOAT)",
    .remedy =
        "Correct the declaration; the data is never reshaped to fit it. Changing between integer, boolean and float "
        "is unsafe if the last node could have given the declared type.",
    .phase = Phase::annotations,
    .on_model = correct_outputs};

}  // namespace onnxfix
