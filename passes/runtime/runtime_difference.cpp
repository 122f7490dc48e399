#include "legalize/differences.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void name_differences(Node& node, Rewriter& rewriter) {
  for (const Difference* difference : differences_at({node, rewriter.analysis})) {
    rewriter.report(node, "{}", *difference).help("compare its outputs in each runtime that you use");
  }
}

}  // namespace

extern const Rule runtime_difference{
    .name = "runtime-difference",
    .summary =
        "onnxruntime computes this node otherwise than the standard says, or may do so for some inputs. Other runtimes "
        "can give other results.",
    .remedy = "There is no fix, since the model may rely on either. docs/operators.md lists the differences.",
    .severity = Severity::warning,
    .safety = Safety::none,
    .opt_in = OptIn::by_target,
    .on_node = name_differences};

}  // namespace onnxfix
