#include "analysis/claims.h"
#include "rewrite/rewriter.h"
#include "schema/checker.h"

namespace onnxfix {
namespace {

/// Whether it gives a rank or a size that inference can't confirm. The checker goes on inferring from those.
bool is_unproven(const Type& declared, const Type& known) {
  const auto is_proven = [](const Dim& claimed, const Dim& inferred) { return !claimed.size || inferred.size; };
  return declared.dims && (!known.dims || !std::ranges::equal(*declared.dims, *known.dims, is_proven));
}

void drop_unproven_shapes(Model& model, Rewriter& rewriter) {
  std::vector<std::pair<Type*, Type>> changes;
  for (const Claim& claim : claims_of(model)) {
    const Type& known = rewriter.analysis.type(claim.value);
    if (claim.role != Claim::Role::inner || claim.value.graph().function()) continue;
    if (contradicts(claim.declared, known) || rewriter.follows_open_error(claim.value)) return;
    if (!is_unproven(claim.declared, known) || is_loop_control(claim.value)) continue;
    changes.emplace_back(&claim.declared, claim.declared).second.dims = known.dims;
  }
  // Asking the checker takes time, so most models must have left by now.
  if (changes.empty() || !checker_complaint(model).value_or("").contains("InferenceError")) return;

  const auto toggle = [&] {
    for (auto& [declared, other] : changes) std::swap(*declared, other);
  };
  toggle();
  const bool cures = !checker_complaint(model);
  toggle();
  if (!cures) return;
  rewriter.report(model, "declared shapes that the inputs don't determine contradict what follows them").fix(toggle);
}

}  // namespace

extern const Rule conflicting_annotations{
    .name = "conflicting-annotations",
    .summary =
        "The checker fails because of inner shapes that inference can neither confirm nor refute, such as an empty "
        "shape that was written to mean \"unknown\".",
    .symptom = "[ShapeInferenceError] Inferred shape and existing shape differ in rank: (0) vs (2)",
    .remedy = "Drop what can't be confirmed, if that makes the model valid.",
    .phase = Phase::annotations,
    .on_model = drop_unproven_shapes};

}  // namespace onnxfix
