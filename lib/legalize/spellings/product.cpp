// Other spellings of matrix products.

#include "legalize/shorthand.h"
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

}  // namespace

Spellings product_spellings() { return {{"MatMul", "reshaped to 2-D", vectors_as_matrices}}; }

}  // namespace onnxfix
