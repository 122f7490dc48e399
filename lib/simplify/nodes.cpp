#include "simplify/nodes.h"

#include "analysis/symbolic_sizes.h"

namespace onnxfix {

bool is_sound(const Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  if (!schema || schema->deprecated || node.attributes().has_references() || rewriter.has_open_error(node))
    return false;
  const auto is_broken = [&](const Value* input) {
    return input && (!input->is_defined() || input->producer() == &node);
  };
  return std::ranges::none_of(node.inputs(), is_broken) && !rewriter.analysis.conflict(node);
}

bool is_pure(const Node& node, Rewriter& rewriter) {
  return !has_trait(node, Trait::random) && node.subgraphs().empty() && is_sound(node, rewriter);
}

LiteralRef stored_content(const Value* value, Rewriter& rewriter) {
  // The initializer of a subgraph's input is only a default, whatever the IR version.
  if (!value || !value->is_stored() || (value->is_input() && !value->graph().is_main())) return nullptr;
  return rewriter.outside.pins(*value) ? nullptr : rewriter.analysis.facts(*value).constant;
}

bool have_same_shape(const Value& a, const Value& b, Rewriter& rewriter) {
  const Type ours = rewriter.analysis.type(a);
  const Type theirs = rewriter.analysis.type(b);
  if (!ours.is_tensor() || (ours.dims && theirs.dims && ours.rank() != theirs.rank())) return false;
  if (ours.static_shape() && theirs.static_shape()) return ours.static_shape() == theirs.static_shape();

  SymbolicSizes& sizes = rewriter.sizes();
  const std::optional<int64_t> rank = ours.dims ? ours.rank() : theirs.rank();
  if (!rank || sizes.size(a, *rank) || sizes.size(b, *rank)) return false;
  for (int64_t axis = 0; axis < *rank; ++axis) {
    if (!sizes.are_equal(a, axis, b, axis)) return false;
  }
  return *rank > 0;
}

bool can_bypass(const Node& node, const Value& source) {
  return !node.output()->is_output() || (source.producer() && &source.graph() == &node.graph() && !source.is_output());
}

void bypass(Node& node, Value& source, Rewriter& rewriter) {
  Value& result = *node.output();
  if (!result.is_output() || !can_bypass(node, source)) return rewriter.replace(node, {source});
  node.erase();
  source.producer()->set_output(source.index(), &result);
  source.replace_uses_with(result);
  source.hand_over_to(result);
}

}  // namespace onnxfix
