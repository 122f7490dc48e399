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
