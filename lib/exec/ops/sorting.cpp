// Ops that sort.

#include <bit>
#include <cmath>
#include <numeric>

#include "base/budget.h"
#include "exec/broadcast.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

Tensor string_ranks(const Tensor& x) {
  const MemoryClaim claim(x.size() * sizeof(std::string_view));
  std::vector<std::string_view> sorted(std::from_range, x.values<std::string>());
  std::ranges::sort(sorted);
  return map_elements<std::string>(
      x, [&](std::string_view text) -> int64_t { return std::ranges::lower_bound(sorted, text) - sorted.begin(); });
}

/// An int64 for each element that orders as the element does, so that one sort serves all types. NaN is the largest.
Tensor sort_keys(const Tensor& x) {
  if (x.type() == DataType::string) return string_ranks(x);
  if (x.type() == DataType::uint64) {
    return map_elements<uint64_t>(x, [](uint64_t v) { return static_cast<int64_t>(v ^ uint64_t{1} << 63); });
  }
  if (!is_float(x.type())) return cast(x, DataType::int64);
  return map_elements<double>(cast(x, DataType::float64), [](double v) {
    const int64_t magnitude = std::isnan(v) ? std::numeric_limits<int64_t>::max() : std::bit_cast<int64_t>(std::abs(v));
    return v < 0 ? -magnitude : magnitude;
  });
}

Tensor swap_axes(const Tensor& x, size_t first, size_t second) {
  Ints order = axis_range(0, x.rank());
  std::swap(order[first], order[second]);
  return transpose(x, order);
}

/// Of equal elements, the first comes first. The result is sorted even where the node doesn't ask for that.
Outputs top_k(const Call& call) {
  const Tensor& x = call[0];
  const size_t axis = normalize_axis(call.attributes.get<int64_t>("axis", -1), x.rank()), last = x.rank() - 1;
  const int64_t k = Tensor::list(required_ints(call, 1, "k")).only_int(), length = x.dim(axis);
  require(k >= 0 && k <= length, "k is {}, but the axis has {} elements", k, length);
  const bool largest = call.attributes.flag("largest", true);

  const Tensor keys = sort_keys(swap_axes(x, axis, last));
  Tensor order = Tensor::uninitialized(DataType::int64, keys.shape());
  parallel_for(k == 0 ? 0 : x.size() / length, 10 * length, [&](int64_t begin, int64_t end) {
    check_deadline();
    for (int64_t row = begin; row < end; ++row) {
      const int64_t* key = &keys.values<int64_t>()[row * length];
      const std::span indices = order.mutable_values<int64_t>().subspan(row * length, length);
      std::ranges::iota(indices, int64_t{0});
      std::ranges::partial_sort(indices, indices.begin() + k, [=](int64_t a, int64_t b) {
        return key[a] == key[b] ? a < b : (key[a] > key[b]) == largest;
      });
    }
  });
  const Tensor indices = swap_axes(slice(order, -1, 0, k), axis, last);
  return {take_elements(x, indices, axis), indices};
}

/// For each row of keys, the number of the first row that equals it. `order` is left holding the rows in sorted order.
Tensor first_occurrences(const Tensor& keys, std::span<int64_t> order) {
  const std::span<const int64_t> all = keys.values<int64_t>();
  const size_t width = order.empty() ? 0 : all.size() / order.size();
  const auto row = [&](int64_t i) { return all.subspan(i * width, width); };
  std::ranges::stable_sort(order, std::ranges::lexicographical_compare, row);
  Tensor result = Tensor::uninitialized(DataType::int64, {std::ssize(order)});
  const std::span<int64_t> first = result.mutable_values<int64_t>();
  for (size_t i = 0; i < order.size(); ++i) {
    const bool repeats = i > 0 && std::ranges::equal(row(order[i]), row(order[i - 1]));
    first[order[i]] = repeats ? first[order[i - 1]] : order[i];
  }
  return result;
}

Outputs unique(const Call& call) {
  const Tensor x = call.attributes.has("axis") ? call[0] : call[0].reshaped({call[0].size()});
  const size_t axis = normalize_axis(call.attributes.get<int64_t>("axis", 0), x.rank());
  Ints axis_first = axis_range(0, x.rank());
  std::rotate(axis_first.begin(), axis_first.begin() + axis, axis_first.begin() + axis + 1);
  Tensor order = iota(x.dim(axis));
  const Tensor firsts = first_occurrences(sort_keys(transpose(x, axis_first)), order.mutable_values<int64_t>());
  if (!call.attributes.flag("sorted", true)) order = iota(x.dim(axis));

  const std::span<const int64_t> first = firsts.values<int64_t>();
  const Tensor is_first = map_elements<int64_t>(order, [&](int64_t row) { return first[row] == row; });
  const Tensor indices = take(order, 0, nonzero_offsets(is_first));
  Tensor places(DataType::int64, order.shape());
  for (int64_t place = 0; const int64_t row : indices.values<int64_t>())
    places.mutable_values<int64_t>()[row] = place++;
  const Tensor inverse = take(places, 0, firsts);
  Tensor counts(DataType::int64, indices.shape());
  for (const int64_t place : inverse.values<int64_t>()) ++counts.mutable_values<int64_t>()[place];
  return {take(x, axis, indices), indices, inverse, counts};
}

}  // namespace

KernelTable sorting_kernels() {
  return {
      {"TopK", 1, top_k},
      {"Unique", 11, unique},
  };
}

}  // namespace onnxfix
