// With the initializers a = [0, 1] and b = [0, 1]:
//
//   y = Add(x, a)   z = Mul(y, b)      becomes      y = Add(x, a)   z = Mul(y, a)

#include "simplify/nodes.h"
#include "simplify/twins.h"

namespace onnxfix {
namespace {

void merge_weights(Graph& main, Rewriter& rewriter) {
  if (!main.is_main()) return;
  WeightTwins twins;
  for (const Graph* graph : graphs_within(main)) {
    for (Value* weight : graph->initializers()) {
      const LiteralRef content = stored_content(weight, rewriter);
      if (!content || content->sparse || weight->uses().empty() || weight->is_output()) continue;
      Value* twin = twins.find_or_add(*weight);
      if (!twin) continue;
      rewriter.report(*weight, "it is the same as '{}'", twin->name).fix([&] { rewriter.replace(*weight, *twin); });
    }
  }
}

}  // namespace

extern const Rule repeated_weight{.name = "repeated-weight",
                                  .summary = "Two initializers have the same type, shape and bits.",
                                  .remedy =
                                      "Keep the first. Defaults of inputs stay, and so do weights that a quantization "
                                      "annotation or a training graph names.",
                                  .phase = Phase::simplification,
                                  .severity = Severity::warning,
                                  .wanted = wants_simplifying,
                                  .opt_in = OptIn::by_target,
                                  .on_graph = merge_weights};

}  // namespace onnxfix
