#include "reshape/declared_dims.h"

#include "analysis/dim_names.h"
#include "rewrite/settable_dims.h"

namespace onnxfix {
namespace {

/// Where inference gave up, a batch is taken to stand in front or on an axis of its own, and other dims anywhere.
bool may_hold(const FreedDim& freed, int64_t size, int64_t axis) {
  return !freed.is_batch || (size % freed.old_size == 0 && (axis == 0 || size == freed.old_size));
}

Type freed_declaration(Type declared, const Value& value, std::span<const FreedDim> dims, TrackedSizes& sizes) {
  const std::optional<Sizes> shape = sizes.shape(&value);
  const Type& old = sizes.at_old.type(value);
  const Type& now = sizes.at_new.type(value);
  const bool ranks_agree = old.rank() == declared.rank() && now.rank() == declared.rank();
  for (int64_t axis = 0; axis < declared.rank(); ++axis) {
    Dim& dim = (*declared.dims)[static_cast<size_t>(axis)];
    if (shape && ranks_agree) {
      const Size& size = (*shape)[static_cast<size_t>(axis)];
      if (!sizes.varies(size)) continue;
      dim.size.reset();
      dim.symbol = sizes.spelling(size).value_or(dim.symbol);
    } else if (dim.size && ranks_agree && old.size(axis) && now.size(axis)) {
      if (old.size(axis) != now.size(axis)) dim.size.reset();
    } else if (dim.size &&
               std::ranges::any_of(dims, [&](const FreedDim& one) { return may_hold(one, *dim.size, axis); })) {
      dim.size.reset();
    }
  }
  return declared;
}

}  // namespace

void declare_freed_dims(std::span<const FreedDim> dims, SizePlanner& plan, Rewriter& rewriter) {
  for (const Claim& claim : claims_of(rewriter.model)) {
    const bool is_given = claim.value.initializer() || claim.role == Claim::Role::model_input;
    if (is_given || claim.value.graph().function()) continue;
    const Type freed = freed_declaration(claim.declared, claim.value, dims, plan.sizes);
    if (freed != claim.declared) rewriter.change_port(claim, PortChange::Kind::shape);
    claim.declared = freed;
  }
}

void substitute_dim(const std::string& symbol, const Dim& dim, Rewriter& rewriter) {
  const SettableDims settable(rewriter.model, rewriter.conversions);
  for (const Claim& claim : claims_of(rewriter.model)) {
    const bool is_described =
        claim.role == Claim::Role::model_input && rewriter.conversions.set_shapes.contains(claim.value.name);
    if (symbol.empty() || is_described || !claim.declared.dims || claim.value.graph().function()) continue;
    for (Dim& declared : *claim.declared.dims) {
      std::optional<Dim> now;
      if (declared.symbol == symbol) {
        now = dim;
      } else if (const auto size = dim.size ? Size(*dim.size) : parse_size(dim.symbol)) {
        now = settable.derived(declared.symbol, symbol, *size);
      }
      if (!now) continue;
      declared.size = now->size;
      declared.symbol = now->symbol;
      rewriter.change_port(claim, PortChange::Kind::shape);
    }
  }

  rewriter.analysis.refresh(rewriter.model);
  Graph& main = rewriter.model.graph();
  for (size_t i = 0; i < main.outputs().size(); ++i) {
    Type& declared = main.output_annotation(i).type;
    const Type& inferred = rewriter.analysis.type(*main.outputs()[i]);
    for (int64_t axis = 0; declared.rank() == inferred.rank() && axis < declared.rank(); ++axis) {
      if (declared.size(axis) || !inferred.size(axis)) continue;
      (*declared.dims)[static_cast<size_t>(axis)] = *inferred.size(axis);
      rewriter.change_output(main.outputs()[i]->name, PortChange::Kind::shape);
    }
  }
}

}  // namespace onnxfix
