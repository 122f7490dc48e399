//   g (float[2,3] x) => (float[n,?] y) { t = Neg(x)   y = Relu(t) }
//
// gets the declarations float[2,3] t and float[2,3] y.

#include "base/text.h"
#include "rewrite/disputed_shapes.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using DisputedValues = std::unordered_set<const Value*>;

/// A declaration that contradicts the graph is for other rules.
bool can_be_completed(const Type& declared, const Value& value, Rewriter& rewriter) {
  const Type& known = rewriter.analysis.type(value);
  return known.is_tensor() && known.is_complete() && known.static_shape() &&
         declared.static_shape() != known.static_shape() && !contradicts(declared, known) &&
         !rewriter.follows_open_error(value);
}

/// Denotations stay.
void complete(Type& declared, const Type& known) {
  declared = corrected(declared, known);
  for (size_t axis = 0; axis < known.dims->size(); ++axis) {
    (*declared.dims)[axis].size = (*known.dims)[axis].size;
    (*declared.dims)[axis].symbol.clear();
  }
}

void declare_inner_shapes(Graph& graph, const DisputedValues& disputed, Rewriter& rewriter) {
  std::vector<Value*> values = defined_values(graph);
  std::erase_if(values, [&](const Value* value) {
    return !value->producer() || value->is_output() || disputed.contains(value) ||
           !can_be_completed(value->annotation ? value->annotation->type : Type{}, *value, rewriter);
  });
  if (values.empty()) return;
  rewriter.report(graph, "the file doesn't give the shape of {}", counted(values.size(), "value")).fix([&] {
    for (Value* value : values) {
      if (!value->annotation) value->annotation.emplace();
      complete(value->annotation->type, rewriter.analysis.type(*value));
    }
  });
}

void declare_output_shapes(Graph& graph, const DisputedValues& disputed, Rewriter& rewriter) {
  std::vector<size_t> positions;
  Strings names;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (disputed.contains(graph.outputs()[i])) continue;
    if (!can_be_completed(graph.output_annotation(i).type, *graph.outputs()[i], rewriter)) continue;
    positions.push_back(i);
    names.push_back(graph.outputs()[i]->name);
  }
  if (positions.empty()) return;
  rewriter.report(graph, "the file leaves the fixed shape of {} open", quoted_list(names, 3)).fix([&] {
    for (const size_t i : positions) {
      rewriter.change_output(graph.outputs()[i]->name, PortChange::Kind::shape);
      complete(graph.output_annotation(i).type, rewriter.analysis.type(*graph.outputs()[i]));
    }
  });
}

void declare_shapes(Graph& graph, Rewriter& rewriter) {
  if (!graph.is_main()) return;
  const DisputedValues disputed = values_of_disputed_shape(rewriter.model, rewriter.analysis);
  for (Graph* one : graphs_within(graph)) declare_inner_shapes(*one, disputed, rewriter);
  declare_output_shapes(graph, disputed, rewriter);
}

}  // namespace

extern const Rule undeclared_shape{.name = "undeclared-shape",
                                   .summary =
                                       "A value has the same shape for every input, and the file doesn't declare it. "
                                       "Many importers infer no shapes themselves.",
                                   .remedy = "Declare it, also for the model's outputs.",
                                   .phase = Phase::annotations,
                                   .severity = Severity::warning,
                                   .wanted = wants_simplifying,
                                   .opt_in = OptIn::by_target,
                                   .on_graph = declare_shapes};

}  // namespace onnxfix
