#include "reshape/hidden_sizes.h"

#include <ranges>

#include "rewrite/calls.h"
#include "rewrite/declared_evidence.h"

namespace onnxfix {
namespace {

/// The sizes in a function's body vary by call, so its constants can be judged only in the caller's place.
bool inline_for_sizes(Node& call, Rewriter& rewriter) {
  if (!rewriter.model.find_function(call.op()) || !can_inline(call)) return false;
  return rewriter.report(call, "inlined {}, which may have the old size baked in", call.op()).fix([&] {
    inline_call(call, rewriter);
  });
}

/// PyTorch exports `as_strided` as a Gather from the flattened tensor, even where it takes all elements in order.
bool gather_to_reshape(Node& node, Analysis& at_old, Rewriter& rewriter) {
  if (!node.is("Gather") || !node.input(0) || !node.input(1)) return false;
  const Node* flattening = node.input(0)->producer();
  if (!flattening || !flattening->is("Reshape") || at_old.type(*node.input(1)).rank() < 2) return false;
  const std::optional<Tensor> indices = at_old.constant(*node.input(1));
  if (!indices || indices->size() < 2 || at_old.type(*node.input(0)).static_shape() != Shape{indices->size()}) {
    return false;
  }
  if (!std::ranges::equal(indices->ints(), std::views::iota(int64_t{0}, indices->size()))) return false;
  return rewriter.report(node, "Gather takes all elements in order, and is now a Reshape").fix([&] {
    Emitter emit = rewriter.before(node);
    rewriter.replace(node, {emit("Reshape", {node.input(0), emit.ints(indices->shape())})});
  });
}

}  // namespace

bool expose_sizes(std::span<const FreedDim> dims, Rewriter& rewriter) {
  const std::unordered_set<const Value*> resized = values_downstream(inputs_with(dims));
  // The rewriter's own analysis takes the sizes that are about to change for unknown.
  Analysis at_old;
  bool has_changed = false;
  for (Node* node : nodes_within(rewriter.model.graph())) {
    if (!resized.contains(node->output())) continue;
    if (inline_for_sizes(*node, rewriter) || gather_to_reshape(*node, at_old, rewriter)) has_changed = true;
  }
  return has_changed;
}

}  // namespace onnxfix
