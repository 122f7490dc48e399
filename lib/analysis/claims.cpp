#include "analysis/claims.h"

#include "ir/walk.h"

namespace onnxfix {
namespace {

class ClaimCollector {
 public:
  std::vector<Claim> claims;

  void collect(Graph& graph) {
    using enum Claim::Role;
    for (Value* value : defined_values(graph)) {
      const bool is_fed = graph.is_main() && value->is_input() && (!value->initializer() || value->is_overridable());
      if (value->annotation) claims.push_back({value->annotation->type, *value, is_fed ? model_input : inner});
    }
    for (auto& [name, annotation] : graph.stray_annotations) {
      if (const Value* value = find(graph, name)) claims.push_back({annotation.type, *value, inner});
    }
    if (!graph.owner() && !graph.is_main()) return;  // A function's outputs are bare names.
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      claims.push_back({graph.output_annotation(i).type, *graph.outputs()[i], graph.is_main() ? model_output : inner});
    }
  }

 private:
  const Value* find(const Graph& graph, const std::string& name) {
    const auto [scope, is_new] = scopes_.try_emplace(&graph);
    if (is_new) {
      for (const Value* value : defined_values(graph)) scope->second[value->name] = value;
    }
    if (const auto found = scope->second.find(name); found != scope->second.end()) return found->second;
    return graph.parent() ? find(*graph.parent(), name) : nullptr;
  }

  std::unordered_map<const Graph*, std::unordered_map<std::string_view, const Value*>> scopes_;
};

bool sizes_differ(const Dim& a, const Dim& b) { return a.size >= 0 && b.size >= 0 && a.size != b.size; }

}  // namespace

std::vector<Claim> claims_of(const Model& model) {
  ClaimCollector collector;
  for (Graph* graph : all_graphs(model)) collector.collect(*graph);
  return std::move(collector.claims);
}

bool contradicts(const Type& declared, const Type& known) {
  if (declared.kind == Type::Kind::unknown || known.kind == Type::Kind::unknown) return false;
  if (declared.kind != known.kind) return true;
  if (is_known(declared.element) && is_known(known.element) && declared.element != known.element) return true;
  if (declared.inner && known.inner) return contradicts(*declared.inner, *known.inner);
  return declared.dims && known.dims && !std::ranges::equal(*declared.dims, *known.dims, std::not_fn(sizes_differ));
}

bool is_loop_control(const Value& value) {
  const Graph& body = value.graph();
  const auto position = std::ranges::find(body.inputs(), &value) - body.inputs().begin();
  return body.owner() && body.owner()->is("Loop") && position < std::min<int64_t>(2, std::ssize(body.inputs()));
}

Type corrected(const Type& declared, const Type& known) {
  Type type = known;
  type.extra = declared.extra;
  if (declared.kind != known.kind) return type;
  if (!is_known(known.element)) type.element = declared.element;
  if (declared.inner)
    type.inner = known.inner ? std::make_shared<Type>(corrected(*declared.inner, *known.inner)) : declared.inner;
  if (!known.dims) type.dims = declared.dims;
  if (!known.dims || declared.rank() != known.rank()) return type;
  for (size_t axis = 0; axis < type.dims->size(); ++axis) {
    const Dim& old = (*declared.dims)[axis];
    Dim& dim = (*type.dims)[axis];
    if (!old.size && !old.symbol.empty()) dim = old;
    dim.extra = old.extra;
  }
  return type;
}

Dim known_dim(const Type& known, size_t axis, size_t rank) {
  Dim dim = known.dims && known.dims->size() == rank ? (*known.dims)[axis] : Dim{};
  dim.extra.clear();
  return dim;
}

}  // namespace onnxfix
