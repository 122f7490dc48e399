#pragma once

#include <span>
#include <vector>

#include "exec/nn/interpolation.h"
#include "ir/tensor.h"

namespace onnxfix {

/// What lies beyond the edges of a plane.
enum class Beyond {
  zeros,
  border,
  /// The plane, mirrored at the outer edges of its outermost elements, or at their centres.
  mirror_at_edges,
  mirror_at_centers,
};

/// Reads planes of any rank at a point that may lie between their elements.
class Sampler {
 public:
  struct Tap {
    int64_t element;
    double weight;
  };

  Sampler(std::span<const int64_t> plane, Interpolation interpolation, Beyond beyond);

  /// `coordinate(axis)` gives the point. The elements lie at whole numbers.
  template <class Coordinate>
  void move_to(Coordinate coordinate) {
    taps_.assign(1, {0, 1});
    for (size_t axis = 0; axis < plane_.size(); ++axis) spread_along(plane_[axis], coordinate(axis));
  }

  const std::vector<Tap>& taps() const { return taps_; }

  template <class T>
  T read(const T* plane) const {
    double sum = 0;
    for (const Tap& tap : taps_) sum += tap.weight * plane[tap.element];
    return static_cast<T>(sum);
  }

 private:
  void spread_along(int64_t length, double coordinate);

  std::span<const int64_t> plane_;
  Interpolation interpolation_;
  Beyond beyond_;
  std::vector<Tap> taps_, previous_;
};

}  // namespace onnxfix
