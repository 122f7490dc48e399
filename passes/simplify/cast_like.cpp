// With x of float:
//
//   c = CastLike(half, x)      becomes      c = Cast<to = float>(half)      which can be folded if half is stored

#include "simplify/nodes.h"

namespace onnxfix {
namespace {

void name_the_type(Node& node, Rewriter& rewriter) {
  if (!node.output() || !is_sound(node, rewriter)) return;
  const DataType type = rewriter.analysis.element(*node.input(1));
  if (!is_known(type)) return;
  rewriter.report(node, "it always casts to {}", type).fix([&] {
    Attributes attributes = node.attributes();
    attributes.append({"to", static_cast<int64_t>(type)});
    rewriter.replace(node, {rewriter.before(node)("Cast", {node.input(0)}, attributes)});
  });
}

}  // namespace

extern const Rule cast_like{.name = "cast-like",
                            .summary = "A CastLike reads a value only for its type, which is known.",
                            .remedy = "Write a Cast to that type.",
                            .phase = Phase::simplification,
                            .severity = Severity::warning,
                            .wanted = wants_simplifying,
                            .opt_in = OptIn::by_target,
                            .ops = {"CastLike"},
                            .on_node = name_the_type};

}  // namespace onnxfix
