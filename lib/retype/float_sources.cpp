#include "retype/float_sources.h"

#include "schema/op_traits.h"

namespace onnxfix {
namespace {

/// Any value that goes into a Loop or a Scan, or comes out of its body, may reach the next iteration.
std::vector<const Value*> carried_by(const Node& loop) {
  std::vector<const Value*> values(std::from_range, loop.inputs());
  for (const Graph* body : loop.subgraphs()) values.append_range(body->outputs());
  return values;
}

std::vector<const Value*> all_sources(const Value& value) {
  const Node* node = value.producer();
  if (!node) {
    const Node* owner = value.is_input() ? value.graph().owner() : nullptr;
    return owner ? carried_by(*owner) : std::vector<const Value*>{};
  }
  if (has_trait(*node, Trait::reads_shape)) return {};
  if (!node->is("If")) return carried_by(*node);

  std::vector<const Value*> results;
  for (const Graph* branch : node->subgraphs()) {
    if (value.index() < branch->outputs().size()) results.push_back(branch->outputs()[value.index()]);
  }
  return results;
}

}  // namespace

std::vector<const Value*> float_sources(const Value& value, Analysis& analysis) {
  std::vector<const Value*> sources = all_sources(value);
  std::erase_if(sources,
                [&](const Value* source) { return !source || !analysis.type(*source).has_element(DataType::float32); });
  return sources;
}

Upstream::Upstream(std::vector<const Value*> ends, Analysis& analysis,
                   const std::function<bool(const Value&)>& includes) {
  while (!ends.empty()) {
    const Value* value = ends.back();
    ends.pop_back();
    if (!values.insert(value).second) continue;
    for (const Value* source : float_sources(*value, analysis)) {
      if (!includes || includes(*source)) ends.push_back(source);
    }
  }
}

bool Upstream::has_node(const Node* node) const {
  return std::ranges::any_of(node->outputs(), [&](const Value* output) { return has_value(output); });
}

}  // namespace onnxfix
