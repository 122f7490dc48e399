#include "retype/sketches.h"

#include <cmath>
#include <cstring>
#include <ranges>

#include "ir/magnitude.h"
#include "retype/half_choice.h"

namespace onnxfix {

void Sketches::add(const Value& value, const Datum& datum) {
  // The executor runs some ops through the standard's function bodies, which are not the model's own.
  if (&value.graph().model() != model_) return;
  Sketch& sketch = sketches_[&value];
  if (!is_float32(datum)) return;
  const Tensor& tensor = datum.tensor();
  sketch.largest = std::max(sketch.largest, largest_magnitude(tensor));
  sketch.shape = tensor.shape();

  // A prime step visits every row and column alike, where an even one might stay in one channel.
  constexpr int64_t most_samples = 512;
  constexpr int64_t step = 2'654'435'761;
  const Bytes bytes = tensor.bytes();
  sketch.samples.resize(std::min(tensor.size(), most_samples));
  for (auto [index, sample] : std::views::enumerate(sketch.samples)) {
    std::memcpy(&sample, bytes.data() + index * step % tensor.size() * sizeof(float), sizeof(float));
  }
}

bool Sketches::has_run(const Node& node) const {
  return std::ranges::any_of(node.outputs(), [&](const Value* output) { return sketches_.contains(output); });
}

double Sketches::largest(const Value* value) const {
  const auto found = sketches_.find(value);
  return found == sketches_.end() ? 0 : found->second.largest;
}

double Sketches::sum_of_squares(const Value* value, int64_t first_axis) const {
  if (!sketches_.contains(value) || sketches_.at(value).samples.empty()) return 0;
  const Sketch& sketch = sketches_.at(value);
  double sum = 0;
  for (const double sample : sketch.samples) sum += sample * sample;
  const int64_t rank = std::ssize(sketch.shape);
  const int64_t first = std::clamp<int64_t>(first_axis < 0 ? first_axis + rank : first_axis, 0, rank);
  const auto terms = static_cast<double>(element_count(std::span(sketch.shape).subspan(first)));
  return sum / static_cast<double>(sketch.samples.size()) * terms;
}

double Sketches::error(const Value* value, const Sketches& exact) const {
  if (!sketches_.contains(value) || !exact.sketches_.contains(value)) return 0;
  double errors = 0;
  double sizes = 0;
  for (const auto [got, wanted] : std::views::zip(sketches_.at(value).samples, exact.sketches_.at(value).samples)) {
    if (!std::isfinite(wanted)) continue;
    if (!std::isfinite(got)) return INFINITY;
    errors += std::pow(static_cast<double>(got) - wanted, 2);
    sizes += std::pow(static_cast<double>(wanted), 2);
  }
  return errors == 0 ? 0 : std::sqrt(errors / sizes);
}

}  // namespace onnxfix
