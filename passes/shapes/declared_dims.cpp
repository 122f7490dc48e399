#include "passes/shapes/declared_dims.h"

namespace onnxfix {

void substitute_dim(const std::string& symbol, const Dim& dim, Rewriter& rewriter) {
  const auto substitute = [&](Type& type) {
    for (Dim& declared : type.dims ? std::span(*type.dims) : std::span<Dim>{}) {
      if (!symbol.empty() && declared.symbol == symbol)
        std::tie(declared.size, declared.symbol) = std::tie(dim.size, dim.symbol);
    }
  };
  Graph& main = rewriter.model.graph();
  for (Graph* graph : graphs_within(main)) {
    for (Value* value : defined_values(*graph)) {
      const bool is_described =
          graph == &main && value->is_input() && rewriter.request.set_shapes.contains(value->name);
      if (value->annotation && !is_described) substitute(value->annotation->type);
    }
    for (size_t i = 0; i < graph->outputs().size(); ++i) substitute(graph->output_annotation(i).type);
  }

  rewriter.analysis.refresh(rewriter.model);
  for (size_t i = 0; i < main.outputs().size(); ++i) {
    Type& declared = main.output_annotation(i).type;
    const Type& inferred = rewriter.analysis.type(*main.outputs()[i]);
    for (int64_t axis = 0; declared.rank() == inferred.rank() && axis < declared.rank(); ++axis) {
      if (!declared.size(axis) && inferred.size(axis))
        (*declared.dims)[static_cast<size_t>(axis)] = *inferred.size(axis);
    }
  }
}

}  // namespace onnxfix
