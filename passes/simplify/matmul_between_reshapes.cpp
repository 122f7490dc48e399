// Gemm takes only matrices. Where Reshapes stand before and behind a linear layer anyway, they can give it one:
//
//   Reshape(x, [64, 49, 96])  MatMul  Add  Reshape      becomes      Reshape(x, [3136, 96])  Gemm  Reshape

#include "simplify/patterns.h"
#include "simplify/reshape_target.h"

namespace onnxfix {
namespace {

void make_gemm(Node& last, Rewriter& rewriter) {
  const auto [product, bias] = operands_with_stored(made_only_by(last.input(0), {"Add"}, rewriter), rewriter);
  const Node* matmul = made_only_by(product, {"MatMul"}, rewriter);
  const Node* first = matmul ? made_only_by(matmul->input(0), {"Reshape"}, rewriter) : nullptr;
  const LiteralRef weight = first ? stored_content(matmul->input(1), rewriter) : nullptr;
  if (!weight || !last.output() || !is_sound(last, rewriter)) return;
  const Shape& shape = weight->shape();
  if (shape.size() != 2 || element_count(shape) == 0 || stored_content(bias, rewriter)->shape() != Shape{shape[1]})
    return;
  const bool is_exact = is_float(weight->type) && !is_narrow_float(weight->type);
  if (!is_exact || !may_emit("Gemm", weight->type, last.graph(), rewriter.target)) return;
  const std::optional<Ints> target = numeric_target(last, rewriter);
  if (!target) return;

  rewriter.report(*matmul, "with its bias it can be a Gemm").fix([&] {
    Emitter emit = rewriter.before(last);
    Value& rows = emit("Reshape", {first->input(0), emit.ints({-1, shape[0]})});
    rewriter.replace(last, {emit("Reshape", {emit("Gemm", {rows, matmul->input(1), bias}), emit.ints(*target)})});
  });
}

}  // namespace

extern const Rule matmul_between_reshapes{
    .name = "matmul-between-reshapes",
    .summary = "A MatMul with a stored matrix and the Add of its bias stand between two Reshapes.",
    .remedy = "Write a Gemm, and let the Reshapes make its matrix.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Reshape"},
    .on_node = make_gemm};

}  // namespace onnxfix
