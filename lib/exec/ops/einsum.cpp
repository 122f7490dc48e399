// Einsum, as a chain of matrix products from left to right.

#include <cctype>
#include <map>
#include <ranges>

#include "base/budget.h"
#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

/// One for each axis: a letter, or for the axes under an ellipsis, their distance from its end, as -1, -2 and so on.
using Labels = Ints;

Labels parse_labels(std::string_view text, const std::function<int64_t(int64_t)>& ellipsis_rank) {
  const auto letters = [](std::string_view part) {
    for (const unsigned char letter : part) require(std::isalpha(letter) != 0, "'{}' is not a list of letters", part);
    return Labels(std::from_range, part);
  };
  const size_t dots = text.find("...");
  if (dots == std::string_view::npos) return letters(text);
  Labels labels = letters(text.substr(0, dots));
  labels.append_range(axis_range(-std::max<int64_t>(0, ellipsis_rank(std::ssize(text) - 3)), 0));
  labels.append_range(letters(text.substr(dots + 3)));
  return labels;
}

bool has(const Labels& labels, int64_t label) { return std::ranges::contains(labels, label); }

Labels where(const Labels& labels, const std::function<bool(int64_t)>& keep) {
  return {std::from_range, labels | std::views::filter(keep)};
}

/// A tensor whose labels are distinct.
struct Term {
  Tensor tensor;
  Labels labels;

  Ints axes(const Labels& some) const {
    Ints axes;
    for (const int64_t label : some) axes.push_back(std::ranges::find(labels, label) - labels.begin());
    return axes;
  }

  Shape dims(const Labels& some) const {
    Shape dims;
    for (const int64_t axis : axes(some)) dims.push_back(tensor.dim(axis));
    return dims;
  }

  Term summed_but_for(const std::function<bool(int64_t)>& is_needed) const {
    return {reduce_sum(tensor, axes(where(labels, std::not_fn(is_needed))), false), where(labels, is_needed)};
  }

  /// With one axis for each group of labels.
  Tensor grouped(std::initializer_list<Labels> groups) const {
    Ints order;
    Shape shape;
    for (const Labels& group : groups) {
      order.append_range(axes(group));
      shape.push_back(element_count(dims(group)));
    }
    return transpose(tensor, order).reshaped(shape);
  }
};

/// Takes the diagonal where a label repeats, and drops the axes of length 1, which is how they broadcast.
Term make_term(const Tensor& x, const Labels& labels) {
  const Ints strides = strides_of(x.shape());
  Subarray region;
  Labels distinct;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    if (const auto earlier = std::ranges::find(distinct, labels[axis]); earlier != distinct.end()) {
      region.strides[earlier - distinct.begin()] += strides[axis];
    } else {
      distinct.push_back(labels[axis]);
      region.shape.push_back(x.shape()[axis]);
      region.strides.push_back(strides[axis]);
    }
  }
  return {extract(is_integer(x.type()) ? cast(x, DataType::int64) : widened(x), region), distinct};
}

/// The product of both, summed over the labels that aren't needed later.
Term contract(Term a, Term b, const Labels& later) {
  a = a.summed_but_for([&](int64_t label) { return has(later, label) || has(b.labels, label); });
  b = b.summed_but_for([&](int64_t label) { return has(later, label) || has(a.labels, label); });
  Labels batch = where(a.labels, [&](int64_t label) { return has(b.labels, label) && has(later, label); });
  const Labels inner = where(a.labels, [&](int64_t label) { return !has(later, label); });
  const Labels rows = where(a.labels, [&](int64_t label) { return !has(b.labels, label); });
  const Labels columns = where(b.labels, [&](int64_t label) { return !has(a.labels, label); });
  const Tensor product = matmul(a.grouped({batch, rows, inner}), b.grouped({batch, inner, columns}));
  batch.append_range(rows);
  Shape shape = a.dims(batch);
  shape.append_range(b.dims(columns));
  batch.append_range(columns);
  return {product.reshaped(shape), batch};
}

Outputs einsum(const Call& call) {
  auto equation = call.attributes.get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow) + ",";
  require(std::ranges::count(left, ',') == std::ssize(call.inputs), "the equation doesn't have {} operands",
          call.inputs.size());

  std::vector<Term> terms;
  std::map<int64_t, int64_t> lengths, uses;
  for (size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
    const Tensor& x = call[terms.size()];
    require_same_type(x, call[0]);
    const std::string text = left.substr(start, left.find(',', start) - start);
    const Labels labels = parse_labels(text, [&](int64_t letters) { return x.rank() - letters; });
    require(std::ssize(labels) == x.rank(), "'{}' doesn't fit {}", text, x);
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      int64_t& length = lengths.try_emplace(labels[axis], 1).first->second;
      length = broadcast_shape({length}, {x.shape()[axis]})[0];
      ++uses[labels[axis]];
    }
    terms.push_back(make_term(x, labels));
  }

  const Labels all(std::from_range, std::views::keys(lengths));
  const Labels output =
      arrow == std::string::npos
          ? where(all, [&](int64_t label) { return label < 0 || uses[label] == 1; })
          : parse_labels(equation.substr(arrow + 2), [&](int64_t) { return all.empty() ? 0 : -all.front(); });
  Shape shape;
  for (const int64_t label : output) {
    require(has(all, label) && std::ranges::count(output, label) == 1, "a label of the output is new or repeated");
    shape.push_back(lengths[label]);
  }

  Term result = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) {
    check_deadline();
    Labels later = output;
    for (const Term& term : terms | std::views::drop(i + 1)) later.append_range(term.labels);
    result = contract(result, terms[i], later);
  }
  result = result.summed_but_for([&](int64_t label) { return has(output, label); });
  const Tensor y = result.grouped({where(output, [&](int64_t label) { return has(result.labels, label); })});
  return cast(y.reshaped(shape), call[0].type());
}

}  // namespace

KernelTable einsum_kernels() {
  return {
      {"Einsum", 12, einsum},
  };
}

}  // namespace onnxfix
