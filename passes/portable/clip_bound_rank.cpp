#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void make_scalars(Node& node, Rewriter& rewriter) {
  for (const size_t i : {1, 2}) {
    Value* bound = node.input(i);
    const auto shape = bound ? rewriter.analysis.type(*bound).static_shape() : std::nullopt;
    if (!shape || shape->empty() || element_count(*shape) != 1) continue;
    rewriter.report(node, "its bound '{}' has the shape {}", bound->name, to_string(*shape)).fix([&] {
      Emitter emit = rewriter.before(node);
      const auto content = rewriter.analysis.constant(*bound);
      node.set_input(i, content ? &emit.constant(content->reshaped({})) : &emit("Squeeze", {bound}));
    });
  }
}

}  // namespace

extern const Rule clip_bound_rank{
    .name = "clip-bound-rank",
    .summary = "A bound of Clip has the shape [1], where the standard asks for a scalar. onnxruntime overlooks it.",
    .remedy = "Give this node a scalar. A constant that it shares stays as it is.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Clip"},
    .on_node = make_scalars};

}  // namespace onnxfix
