#include "reshape/declared_dims.h"

#include "rewrite/settable_dims.h"

namespace onnxfix {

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
      } else if (dim.size) {
        now = settable.derived(declared.symbol, symbol, *dim.size);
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
