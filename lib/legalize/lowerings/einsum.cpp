// Einsum, as matrix products from left to right.

#include <cctype>
#include <map>
#include <ranges>

#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

/// One character for each axis. Those under an ellipsis get the codes 1, 2... from its end.
using Labels = std::string;

constexpr int64_t max_ellipsis = 31;

Labels spelled_out(std::string_view text, int64_t ellipsis_rank) {
  Labels labels;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("...")) {
      require(ellipsis_rank >= 0 && ellipsis_rank <= max_ellipsis, "its equation doesn't fit its inputs");
      for (int64_t code = ellipsis_rank; code > 0; --code) labels += static_cast<char>(code);
      i += 2;
    } else {
      require(std::isalpha(static_cast<unsigned char>(text[i])) != 0, "its equation is malformed");
      labels += text[i];
    }
  }
  return labels;
}

Labels among(const Labels& labels, const Labels& others, bool inside = true) {
  return {std::from_range, labels | std::views::filter([&](char label) { return others.contains(label) == inside; })};
}
Labels except(const Labels& labels, const Labels& others) { return among(labels, others, false); }

struct Term {
  Value* value;
  Labels labels;

  Ints axes(const Labels& some) const {
    Ints axes;
    for (const char label : some) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return axes;
  }

  Value& dims(Sketch& s, const Labels& some) const { return s("Gather", {s("Shape", {value}), s.ints(axes(some))}); }

  void sum_over(Sketch& s, const Ints& axes) {
    if (!axes.empty()) value = &s("ReduceSum", {value}, {{"axes", axes}, {"keepdims", int64_t{0}}});
    for (const int64_t axis : axes | std::views::reverse) labels.erase(static_cast<size_t>(axis), 1);
  }

  void keep_only(Sketch& s, const Labels& needed) { sum_over(s, axes(except(labels, needed))); }

  void take_diagonals(Sketch& s) {
    for (int64_t axis = std::ssize(labels) - 1; axis > 0; --axis) {
      const auto first = static_cast<int64_t>(labels.find(labels[static_cast<size_t>(axis)]));
      if (first == axis) continue;
      Value& on_diagonal = s("Equal", {positions_along(s, *value, first), positions_along(s, *value, axis)});
      value = &s("Where", {on_diagonal, value, s.like(*value, 0)});
      sum_over(s, {axis});
    }
  }

  Value& ordered(Sketch& s, const Labels& order) const {
    if (order == labels) return *value;
    return transposed(s, *value, axes(order));
  }

  /// With the batch's axes as they are, so that they still broadcast, and one axis for each of the other groups.
  Value& matrices(Sketch& s, const Labels& batch, const Labels& rows, const Labels& columns) const {
    Value& x = ordered(s, batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return x;
    Operands shape;
    if (!batch.empty()) shape.emplace_back(dims(s, batch));
    for (const Labels& group : {rows, columns}) {
      shape.emplace_back(group.empty() ? &s.ints({1}) : &s("ReduceProd", {dims(s, group)}));
    }
    return reshaped_exactly(s, x, concatenated(s, shape, 0));
  }
};

Term contract(Sketch& s, Term a, Term b, const Labels& later) {
  a.keep_only(s, later + b.labels);
  b.keep_only(s, later + a.labels);
  const Labels batch = among(among(a.labels, b.labels), later), inner = except(a.labels, later);
  const Labels rows = except(a.labels, b.labels), columns = except(b.labels, a.labels);
  Term product{&s("MatMul", {a.matrices(s, batch, rows, inner), b.matrices(s, batch, inner, columns)}),
               batch + rows + columns};
  if (rows.size() == 1 && columns.size() == 1) return product;
  Operands shape;
  if (!batch.empty()) shape.emplace_back(product.dims(s, batch));
  if (!rows.empty()) shape.emplace_back(a.dims(s, rows));
  if (!columns.empty()) shape.emplace_back(b.dims(s, columns));
  if (shape.empty()) shape.emplace_back(s.ints({}));
  product.value = &reshaped_exactly(s, *product.value, concatenated(s, shape, 0));
  return product;
}

Operands einsum(Sketch& s) {
  auto equation = s.attributes.get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::vector<Term> terms;
  std::map<char, int> uses;
  const std::string left = equation.substr(0, arrow) + ",";
  for (size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
    const std::string text = left.substr(start, left.find(',', start) - start);
    Value& x = s.input(terms.size());
    Term& term = terms.emplace_back(&widened(s, x),
                                    spelled_out(text, text.contains('.') ? s.rank(x) - std::ssize(text) + 3 : 0));
    require(s.analysis().type(x).rank().value_or(std::ssize(term.labels)) == std::ssize(term.labels),
            "its equation doesn't fit its inputs");
    for (const char label : term.labels) ++uses[label];
    term.take_diagonals(s);
  }
  require(terms.size() == s.inputs().size(), "its equation doesn't fit its inputs");

  std::string right = "...";
  int64_t ellipsis_rank = 0;
  for (const auto [label, count] : uses) {
    if (label <= max_ellipsis) ++ellipsis_rank;
    if (label > max_ellipsis && count == 1) right += label;
  }
  const Labels output = spelled_out(arrow == std::string::npos ? right : equation.substr(arrow + 2), ellipsis_rank);

  Term result = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels later = output;
    for (const Term& term : terms | std::views::drop(i + 1)) later += term.labels;
    result = contract(s, result, terms[i], later);
  }
  result.keep_only(s, output);
  require(std::ranges::is_permutation(result.labels, output), "a label of its output is new or repeated");
  return {narrowed_like(s, result.ordered(s, output), s.input(0))};
}

}  // namespace

Lowerings einsum_lowerings() { return {{"Einsum", einsum}}; }

}  // namespace onnxfix
