#include "analysis/claims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// A default must be of the type that its input declares.
Type actual_type(const Claim& claim, Analysis& analysis) {
  const LiteralRef& stored = claim.value.initializer();
  if (claim.role != Claim::Role::model_input) return analysis.type(claim.value);
  return stored && !stored->defect() ? Type::tensor(stored->type, stored->shape()) : Type{};
}

void correct_annotations(Model& model, Rewriter& rewriter) {
  for (const Claim& claim : claims_of(model)) {
    if (claim.role == Claim::Role::model_output) continue;
    const Type known = actual_type(claim, rewriter.analysis);
    const bool is_sparse = claim.value.initializer() && claim.value.initializer()->sparse;
    if (!contradicts(claim.declared, known) || is_sparse || rewriter.follows_open_error(claim.value)) continue;
    rewriter.report(claim.value, "'{}' is declared as {}, but is {}", claim.value.name, claim.declared, known).fix([&] {
      if (claim.declared.without_shapes() != known.without_shapes())
        rewriter.change_port(claim, PortChange::Kind::type);
      rewriter.change_port(claim, PortChange::Kind::shape);
      claim.declared = corrected(claim.declared, known);
    });
  }
}

}  // namespace

extern const Rule stale_annotation{
    .name = "stale-annotation",
    .summary =
        "The declared type or shape of an inner value, or of a subgraph's input or output, contradicts the graph.",
    .symptom =
        "[ShapeInferenceError] Inferred shape and existing shape differ in dimension 2: (6) vs (5)\n"
        "[ShapeInferenceError] Inferred shape and existing shape differ in rank: (4) vs (0)\n"
        "Error merging shape info for output. 'x' source:{1,6} target:{1,4}. Falling back to lenient merge.",
    .remedy = "Declare what follows from the inputs and weights. Annotations on the results of unknown ops stay.",
    .phase = Phase::annotations,
    .needs_types = true,
    .on_model = correct_annotations};

}  // namespace onnxfix
