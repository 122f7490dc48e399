#include "reshape/freed_dim.h"

#include "base/text.h"

namespace onnxfix {

std::vector<const Value*> inputs_with(std::span<const FreedDim> dims) {
  std::vector<const Value*> inputs;
  for (const FreedDim& dim : dims) {
    for (const InputAxis& place : dim.axes) {
      if (!std::ranges::contains(inputs, place.input)) inputs.push_back(place.input);
    }
  }
  return inputs;
}

bool counts_samples(const std::string& name, size_t axis, size_t rank) {
  const std::string lower = lower_case(name);
  const auto is_mentioned = [&](const char* word) { return lower.contains(word); };
  if (is_mentioned("batch")) return true;
  return axis == 0 && rank > 1 && std::ranges::none_of(std::array{"seq", "len", "time", "frame"}, is_mentioned);
}

}  // namespace onnxfix
