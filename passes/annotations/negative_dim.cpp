#include "analysis/claims.h"
#include "fresh_dims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_negative(const Dim& dim) { return dim.size && *dim.size < 0; }

bool has_negative_dim(const Type& type) {
  return (type.dims && std::ranges::any_of(*type.dims, is_negative)) || (type.inner && has_negative_dim(*type.inner));
}

/// An input's dims get names of their own, and any other gets what follows from those.
Type freed(Type type, const Type& known, const Claim& claim, FreshDims& names) {
  if (type.inner) type.inner = std::make_shared<Type>(freed(*type.inner, {}, claim, names));
  for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
    Dim& dim = (*type.dims)[axis];
    if (!is_negative(dim)) continue;
    // The items of a sequence may differ in size, so no name fits them.
    const bool named = claim.role == Claim::Role::model_input && claim.declared.is_tensor();
    assign(dim, named ? names.fresh(claim.value, axis) : known_dim(known, axis, type.dims->size()));
  }
  return type;
}

void free_dims(Model& model, Rewriter& rewriter) {
  std::vector<Claim> claims;
  std::ranges::copy_if(claims_of(model), std::back_inserter(claims),
                       [](const Claim& claim) { return has_negative_dim(claim.declared); });
  if (claims.empty()) return;
  const Claim& first = claims.front();
  rewriter
      .report(first.value, "'{}' is declared as {}{}", first.value.name, first.declared,
              claims.size() > 1 ? fmt::format(", and {} more with a negative size", claims.size() - 1) : "")
      .fix([&] {
        FreshDims names(model);
        for (const Claim& claim : claims) {
          if (claim.role == Claim::Role::model_input) claim.declared = freed(claim.declared, {}, claim, names);
        }
        rewriter.analysis.refresh(model);
        for (const Claim& claim : claims) {
          rewriter.change_port(claim, PortChange::Kind::shape);
          claim.declared = freed(claim.declared, rewriter.analysis.type(claim.value), claim, names);
        }
      });
}

}  // namespace

extern const Rule negative_dim{
    .name = "negative-dim",
    .summary =
        "A declared shape has -1 for an unknown size. Shape inference takes it for a number, and computes with it.",
    .symptom = "[ShapeInferenceError] Inferred shape and existing shape differ in dimension 0: (-300) vs (-1)",
    .remedy = "Give each such dim of an input a name of its own, and derive the others from the inputs.",
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .on_model = free_dims};

}  // namespace onnxfix
