// Other spellings of matrix products.

#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

/// A vector on the left is a row, and one on the right is a column.
Operands vectors_as_matrices(Sketch& s) {
  const int64_t left_rank = s.rank(s.input(0));
  const int64_t right_rank = s.rank(s.input(1));
  if (left_rank > 1 && right_rank > 1) s.decline("it has no vector operand");
  Value& left = left_rank == 1 ? folded(s, unsqueezed(s, s.input(0), {0})) : s.input(0);
  Value& right = right_rank == 1 ? folded(s, unsqueezed(s, s.input(1), {1})) : s.input(1);

  const int64_t rank = std::max({left_rank, right_rank, int64_t{2}});
  Ints added;
  if (left_rank == 1) added.push_back(rank - 2);
  if (right_rank == 1) added.push_back(rank - 1);
  return {s("Squeeze", {s("MatMul", {left, right})}, {{"axes", added}})};
}

/// With one matrix on the right, the rows of all batches on the left can stand in one matrix too.
Value& product_of_rows(Sketch& s, const char* op) {
  Value &left = s.input(0), &right = s.input(1);
  if (s.rank(right) > 2) s.decline("its right operand has a batch");
  const int64_t depth = s.size(right, 0);
  Operands matrices{in_shape(s, left, {-1, depth}), in_shape(s, right, {depth, -1})};
  if (op == std::string_view("Gemm")) {
    matrices.emplace_back(s.constant(Tensor(s.element(left), {s.size(*matrices[1].value, 1)})));
  }
  return in_shape(s, s(op, matrices), sizes_of(s, own_result(s)));
}

Operands batch_as_rows(Sketch& s) {
  if (s.rank(s.input(0)) < 3) s.decline("its left operand has no batch");
  return {product_of_rows(s, "MatMul")};
}

Operands product_as_gemm(Sketch& s) { return {product_of_rows(s, "Gemm")}; }

/// An operand as [batch, rows, columns], with a matrix for each one of the result.
Value& stack_of_matrices(Sketch& s, Value& x, const Shape& result) {
  if (s.rank(s.input(0)) < 2 || s.rank(s.input(1)) < 2 || result.size() < 3) s.decline("it has no batch of matrices");
  const int64_t rows = s.size(x, -2), columns = s.size(x, -1);
  Shape broadcast(result.begin(), result.end() - 2);
  broadcast.append_range(Ints{rows, columns});
  const bool has_all = element_count(full_shape_of(s, x)) == element_count(broadcast);
  return in_shape(s, has_all ? x : expanded_to(s, x, broadcast), {-1, rows, columns});
}

Operands with_one_batch_axis(Sketch& s) {
  const Shape result = full_shape_of(s, own_result(s));
  Value &left = stack_of_matrices(s, s.input(0), result), &right = stack_of_matrices(s, s.input(1), result);
  if (&left == &s.input(0) && &right == &s.input(1)) s.decline("it has one batch axis already");
  return {in_shape(s, s("MatMul", {left, right}), result)};
}

Operands matrix_by_matrix(Sketch& s) {
  const Shape result = full_shape_of(s, own_result(s));
  Value &left = stack_of_matrices(s, s.input(0), result), &right = stack_of_matrices(s, s.input(1), result);
  constexpr int64_t most_products = 64;
  if (s.size(left, 0) > most_products) s.decline("it has more than {} matrices", most_products);
  Operands products;
  for (int64_t i = 0; i < s.size(left, 0); ++i) {
    const auto matrix = [&](Value& stack) {
      return &precomputed(s, in_shape(s, slice_of(s, stack, 0, i, i + 1), {-1, s.size(stack, 2)}));
    };
    products.emplace_back(s("MatMul", {matrix(left), matrix(right)}));
  }
  return {in_shape(s, concatenated(s, products, 0), result)};
}

/// This keeps every single product in memory, so it is for small operands.
Operands as_sum_of_products(Sketch& s) {
  Shape left = full_shape_of(s, s.input(0)), right = full_shape_of(s, s.input(1));
  const Shape result = full_shape_of(s, own_result(s));
  constexpr int64_t most_products = int64_t{1} << 22;
  if (left.empty() || element_count(result) > most_products / left.back()) s.decline("its operands are too large");
  // [..., rows, depth, 1] meets [..., 1, depth, columns].
  if (right.size() == 1) right.push_back(1);
  left.push_back(1);
  right.insert(right.end() - 2, 1);
  Value& products = s("Mul", {in_shape(s, widened(s, s.input(0)), left), in_shape(s, widened(s, s.input(1)), right)});
  Value& sums = s("ReduceSum", {products}, {{"axes", Ints{s.rank(products) - 2}}});
  return {narrowed_like(s, in_shape(s, sums, result), s.input(0))};
}

}  // namespace

Spellings product_spellings() {
  return {
      {"MatMul", "reshaped to 2-D", vectors_as_matrices},
      {"MatMul", "reshaped to 2-D", batch_as_rows},
      {"MatMul", "written as a Gemm", product_as_gemm},
      {"MatMul", "reshaped to 3-D", with_one_batch_axis},
      {"MatMul", "written as one MatMul for each matrix", matrix_by_matrix},
      {"MatMul", "written as Mul and ReduceSum", as_sum_of_products},
  };
}

}  // namespace onnxfix
