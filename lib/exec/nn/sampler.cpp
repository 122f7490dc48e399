#include "exec/nn/sampler.h"

#include "base/error.h"

namespace onnxfix {
namespace {

/// The element that is seen at an index. It is out of range if there is none.
int64_t element_at(int64_t index, int64_t length, Beyond beyond) {
  if (beyond == Beyond::zeros || length == 0) return index;
  if (beyond == Beyond::border || length == 1) return std::clamp<int64_t>(index, 0, length - 1);
  const bool repeats_edge = beyond == Beyond::mirror_at_edges;
  const int64_t period = repeats_edge ? 2 * length : 2 * length - 2, phase = (index % period + period) % period;
  return phase < length ? phase : period - phase - (repeats_edge ? 1 : 0);
}

}  // namespace

Sampler::Sampler(std::span<const int64_t> plane, Interpolation interpolation, Beyond beyond)
    : plane_(plane), interpolation_(interpolation), beyond_(beyond) {
  // The number of taps is exponential in the rank.
  constexpr size_t max_rank = 8;
  if (plane.size() > max_rank) throw Unsupported("sampling on more than {} axes is not supported", max_rank);
}

void Sampler::spread_along(int64_t length, double coordinate) {
  const double x = std::fmin(std::fmax(coordinate, -1e15), 1e15);
  const bool is_nearest = interpolation_ == Interpolation::nearest, is_cubic = interpolation_ == Interpolation::cubic;
  const auto first = static_cast<int64_t>(is_nearest ? std::nearbyint(x) : std::floor(x) - (is_cubic ? 1 : 0));
  std::swap(taps_, previous_);
  taps_.clear();
  for (int64_t index = first; index < first + (is_nearest ? 1 : is_cubic ? 4 : 2); ++index) {
    const int64_t element = element_at(index, length, beyond_);
    if (element < 0 || element >= length) continue;
    const double weight = is_nearest ? 1 : is_cubic ? cubic_weight(x - index, -0.75) : linear_weight(x - index);
    for (const Tap& tap : previous_) taps_.push_back({tap.element * length + element, tap.weight * weight});
  }
}

}  // namespace onnxfix
