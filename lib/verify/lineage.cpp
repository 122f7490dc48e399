#include "verify/lineage.h"

namespace onnxfix {
namespace {

void require_same(size_t a, size_t b) {
  if (a != b) throw Invalid("the model that was written reads back with another structure");
}

}  // namespace

Lineage::Lineage(const Model& original, const Model& edited, const Model& result)
    : original(original),
      edited(edited),
      result(result),
      result_values_(edited.value_ids()),
      edited_values_(result.value_ids()),
      edited_nodes_(result.node_ids()) {
  link(edited.graph(), result.graph());
  require_same(edited.functions().size(), result.functions().size());
  for (size_t i = 0; i < edited.functions().size(); ++i)
    link(*edited.functions()[i]->body, *result.functions()[i]->body);
}

const Value* Lineage::in_result(const Value& value) const {
  return result_values_[edited.value(value.id()).latest().id()];
}

// By position, not by name: a name that binds to another value once it is written must show as a change.
void Lineage::link(const Graph& from, const Graph& to) {
  require_same(from.inputs().size(), to.inputs().size());
  require_same(from.node_count(), to.node_count());
  require_same(from.initializers().size(), to.initializers().size());
  for (size_t i = 0; i < from.inputs().size(); ++i) link(*from.inputs()[i], *to.inputs()[i]);

  // The reader puts sparse initializers last.
  std::vector<Value*> weights = from.initializers();
  std::ranges::stable_partition(weights, [](const Value* weight) { return !weight->initializer()->sparse; });
  for (size_t i = 0; const Value* weight : to.initializers()) link(*weights[i++], *weight);

  for (auto theirs = to.nodes().begin(); const Node& node : from.nodes()) link(node, *theirs++);
  link(from.sink(), to.sink());
}

void Lineage::link(const Node& from, const Node& to) {
  edited_nodes_[to.id()] = &from;
  require_same(from.inputs().size(), to.inputs().size());
  require_same(from.outputs().size(), to.outputs().size());
  for (size_t i = 0; i < from.outputs().size(); ++i) {
    if (from.output(i) && to.output(i)) link(*from.output(i), *to.output(i));
  }
  for (size_t i = 0; i < from.inputs().size(); ++i) {
    if (from.input(i) && to.input(i) && !to.input(i)->is_defined()) link(*from.input(i), *to.input(i));
  }
  const auto ours = from.subgraphs();
  const auto theirs = to.subgraphs();
  require_same(ours.size(), theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) link(*ours[i], *theirs[i]);
}

void Lineage::link(const Value& from, const Value& to) {
  result_values_[from.id()] = &to;
  edited_values_[to.id()] = &from;
}

}  // namespace onnxfix
