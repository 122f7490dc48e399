#include "diff/real_values.h"

#include <cmath>
#include <ranges>

#include "ir/cast.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

struct Quantization {
  double scale;
  double zero_point;
};

/// Each quantized op takes a tensor's scale and zero point right after the tensor.
std::optional<Quantization> quantization_at(const Use& use, Analysis& analysis) {
  const auto operand = [&](size_t offset) {
    const Value* value = use.node->input(use.index + offset);
    return value ? analysis.constant(*value) : std::nullopt;
  };
  const std::optional<Tensor> scale = operand(1);
  const std::optional<Tensor> zero_point = use.node->input(use.index + 2) ? operand(2) : Tensor::scalar(int64_t{0});
  if (!scale || !is_float(scale->type()) || scale->size() != 1) return std::nullopt;
  if (!zero_point || zero_point->size() != 1) return std::nullopt;
  return Quantization{scale->only_double(), zero_point->only_double()};
}

/// Ops such as MaxPool and Reshape hand the integers on as they are, so the search goes through them.
std::optional<Quantization> quantization_of(const Value& value, Analysis& analysis) {
  constexpr size_t most_followed = 32;
  std::vector<const Value*> queue{&value};
  for (size_t next = 0; next < std::min(queue.size(), most_followed); ++next) {
    for (const Use& use : queue[next]->uses()) {
      if (use.is_graph_output() || role_of(use) != Role::data || !use.node->output()) continue;
      if (has_trait(*use.node, Trait::quantized)) {
        if (const auto found = quantization_at(use, analysis)) return found;
      } else if (has_trait(*use.node, Trait::moves | Trait::orders) || use.node->is("Resize")) {
        queue.push_back(use.node->output());
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool only_converts(const Node& node) {
  const std::string& op = node.op().type;  // com.microsoft has its own Q and DQ.
  return node.is_any_of({"Cast", "Identity", "DynamicQuantizeLinear"}) || op == "QuantizeLinear" ||
         op == "DequantizeLinear";
}

std::optional<Tensor> real_numbers(const Value& value, const Tensor& data, Analysis& analysis) {
  if (is_float(data.type())) return data;
  const auto quantization = is_integer(data.type()) ? quantization_of(value, analysis) : std::nullopt;
  if (!quantization) return std::nullopt;
  std::vector<double> numbers = data.doubles();
  for (double& number : numbers) number = (number - quantization->zero_point) * quantization->scale;
  return Tensor::of(data.shape(), numbers);
}

Distance distance_between(const Tensor& got, const Tensor& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double squared_error = 0;
  double squared_got = 0;
  double squared_expected = 0;
  double product = 0;
  for (const auto [a, b] : std::views::zip(got.doubles(), expected.doubles())) {
    if (!std::isfinite(a) || !std::isfinite(b)) {
      if (a != b && !(std::isnan(a) && std::isnan(b))) squared_error = infinity;
      continue;
    }
    squared_error += (a - b) * (a - b);
    squared_got += a * a;
    squared_expected += b * b;
    product += a * b;
  }
  if (squared_error == 0) return {};
  const double norms = std::sqrt(squared_got) * std::sqrt(squared_expected);
  return {.relative_error = squared_expected > 0 ? std::sqrt(squared_error / squared_expected) : infinity,
          .cosine = norms > 0 && std::isfinite(norms) ? std::clamp(product / norms, -1.0, 1.0) : 0};
}

}  // namespace onnxfix
