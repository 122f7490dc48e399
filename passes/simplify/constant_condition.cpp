// With x of the shape [batch, 3]:
//
//   y = If(Shape(x)[1] == 1) <then Neg(x), else Relu(x)>      becomes      y = Relu(x)

#include "rewrite/inlining.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void take_branch(Node& node, Rewriter& rewriter) {
  const auto condition = rewriter.analysis.ints(node.input(0));
  if (!condition || condition->size() != 1) return;
  const bool holds = condition->front() != 0;
  const Graph& branch = *node.attributes().get<Graph*>(holds ? "then_branch" : "else_branch");
  if (!branch.inputs().empty() || branch.outputs().size() != node.outputs().size()) return;
  rewriter.report(node, "its condition is always {}", holds).fix([&] {
    Emitter emit = rewriter.before(node);
    rewriter.replace(node, inline_graph(branch, {}, nullptr, emit));
  });
}

}  // namespace

extern const Rule constant_condition{
    .name = "constant-condition",
    .summary =
        "An If has a condition that the shapes and constants decide, as when PyTorch exports squeeze(dim). Its "
        "branches often differ in rank, which many runtimes refuse.",
    .symptom = "IIfConditionalOutputLayer inputs must have the same shape",
    .remedy =
        "Put the branch that is taken in its place. If the condition depends on a dynamic dim, fix that with "
        "--set-dim.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_folding,
    .opt_in = OptIn::by_target,
    .ops = {"If"},
    .on_node = take_branch};

}  // namespace onnxfix
