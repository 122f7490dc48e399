// NonMaxSuppression.

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/budget.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

struct Box {
  float top, left, bottom, right;

  static Box from_corners(const float* v) {
    return {std::min(v[0], v[2]), std::min(v[1], v[3]), std::max(v[0], v[2]), std::max(v[1], v[3])};
  }
  static Box from_center(const float* v) {
    return {v[1] - v[3] / 2, v[0] - v[2] / 2, v[1] + v[3] / 2, v[0] + v[2] / 2};
  }

  float area() const { return (bottom - top) * (right - left); }
};

float intersection_over_union(const Box& a, const Box& b) {
  const Box both{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                 std::min(a.right, b.right)};
  if (both.bottom <= both.top || both.right <= both.left) return 0;
  return both.area() / (a.area() + b.area() - both.area());
}

/// The indices of the scores above the threshold, from the highest down.
Ints ranking(std::span<const float> scores, std::optional<float> threshold) {
  Ints indices;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (threshold ? scores[i] > *threshold : !std::isnan(scores[i])) indices.push_back(i);
  }
  std::ranges::stable_sort(indices, std::greater{}, [&](int64_t i) { return scores[i]; });
  return indices;
}

Outputs non_max_suppression(const Call& call) {
  const Tensor boxes = expect_shape(call[0], "boxes", {-1, -1, 4});
  const int64_t box_count = boxes.dim(1);
  const Tensor scores = expect_shape(call[1], "scores", {boxes.dim(0), -1, box_count});
  const int64_t limit = call.has(2) ? call[2].only_int() : 0;
  const auto number = [&](size_t input) {
    return call.has(input) ? std::optional<float>(call[input].only_double()) : std::nullopt;
  };
  const float max_overlap = number(3).value_or(0);
  require(max_overlap >= 0 && max_overlap <= 1, "iou_threshold must be between 0 and 1");
  const auto make_box = call.attributes.flag("center_point_box") ? Box::from_center : Box::from_corners;

  Ints selected;
  for (int64_t row = 0; row * box_count < scores.size(); ++row) {
    const int64_t batch = row / scores.dim(1);
    const float* coordinates = boxes.values<float>().data() + batch * box_count * 4;
    std::vector<Box> kept;
    for (const int64_t index : ranking(scores.values<float>().subspan(row * box_count, box_count), number(4))) {
      if (std::ssize(kept) >= limit) break;
      const Box box = make_box(coordinates + index * 4);
      if (index % 64 == 0) check_deadline();
      if (std::ranges::any_of(kept,
                              [&](const Box& other) { return intersection_over_union(box, other) > max_overlap; }))
        continue;
      kept.push_back(box);
      selected.insert(selected.end(), {batch, row % scores.dim(1), index});
    }
  }
  return Tensor::of({std::ssize(selected) / 3, 3}, selected);
}

}  // namespace

KernelTable detection_kernels() {
  return {
      {"NonMaxSuppression", 10, in_float32<non_max_suppression>},
  };
}

}  // namespace onnxfix
