#include "trial/expected_range.h"

#include <cmath>

#include "schema/op_traits.h"

namespace onnxfix {
namespace {

using Numbers = std::vector<double>;

/// What the nodes so far have made of one feature: scale * x + shift.
struct Normalization {
  double scale = 1;
  double shift = 0;
};

/// Follows an input through the nodes that shift and scale it by constants.
class NormalizationReader {
 public:
  explicit NormalizationReader(Analysis& analysis) : analysis_(analysis) {}

  std::vector<Normalization> features{1};

  /// False if the node is of another kind.
  bool read(const Use& use) {
    const Node& node = *use.node;
    if (use.is_graph_output() || !node.output()) return false;
    if (node.is_any_of({"Add", "Sub", "Mul", "Div"})) return read_arithmetic(node, use.index);
    if (use.index != 0) return false;
    if (node.is("BatchNormalization")) {
      return apply(constant(node.input(3)), subtract) && apply(constant(node.input(4)), divide_by_root);
    }
    if (node.op() == OpName("Scaler", "ai.onnx.ml")) {
      return apply({std::from_range, node.attributes().get<Floats>("offset", {0})}, subtract) &&
             apply({std::from_range, node.attributes().get<Floats>("scale", {1})}, multiply);
    }
    return node.is("Cast") || (has_trait(node, Trait::moves) && role_of(use) == Role::data);
  }

 private:
  static void add(Normalization& feature, double number) { feature.shift += number; }
  static void subtract(Normalization& feature, double number) { feature.shift -= number; }
  static void multiply(Normalization& feature, double number) {
    feature = {feature.scale * number, feature.shift * number};
  }
  static void divide(Normalization& feature, double number) { multiply(feature, 1 / number); }
  static void divide_by_root(Normalization& feature, double variance) { divide(feature, std::sqrt(variance + 1e-5)); }

  bool read_arithmetic(const Node& node, size_t index) {
    const Numbers other = constant(node.input(1 - index));
    if (node.is("Add")) return apply(other, add);
    if (node.is("Mul")) return apply(other, multiply);
    return index == 0 && apply(other, node.is("Sub") ? subtract : divide);
  }

  /// Empty unless the value is a constant with one number, or with one along a single axis.
  Numbers constant(const Value* value) {
    const LiteralRef literal = value ? analysis_.facts(*value).constant : nullptr;
    if (!literal || !is_float(literal->type)) return {};
    const auto long_axes = std::ranges::count_if(literal->shape(), [](int64_t dim) { return dim > 1; });
    return long_axes <= 1 ? literal->load().doubles() : Numbers{};
  }

  bool apply(const Numbers& numbers, void (*step)(Normalization&, double)) {
    if (numbers.empty()) return false;
    if (features.size() == 1) features.resize(numbers.size(), Normalization(features.front()));
    if (numbers.size() != 1 && numbers.size() != features.size()) return false;
    for (size_t i = 0; i < features.size(); ++i) step(features[i], numbers[i % numbers.size()]);
    return true;
  }

  Analysis& analysis_;
};

NumberRange range_before(const Normalization& feature) {
  const double mean = -feature.shift / feature.scale;
  // A mean that is only subtracted, as from pixels in Caffe's models, lies in the middle of the range.
  const double reach = feature.scale == 1 ? std::abs(mean) : (mean == 0 ? 1 : 2.5) / std::abs(feature.scale);
  return {mean - reach, mean + reach};
}

/// A lone factor such as x * 16 or x / 2 is as likely to be plain arithmetic.
bool is_evidence(const Normalization& feature) {
  constexpr double large = 64;
  return (feature.shift != 0 && feature.scale != 1) || range_before(feature).high >= large ||
         range_before(feature).low <= -large;
}

}  // namespace

std::vector<NumberRange> expected_ranges(const Value& input, Analysis& analysis) {
  constexpr int most_steps = 16;
  NormalizationReader reader(analysis);
  const Value* value = &input;
  for (int step = 0; step < most_steps; ++step) {
    const auto use = std::ranges::find_if(value->uses(), [&](const Use& one) { return reader.read(one); });
    if (use == value->uses().end()) break;
    value = use->node->output();
  }
  if (std::ranges::none_of(reader.features, is_evidence)) return {};

  std::vector<NumberRange> ranges;
  for (const Normalization& feature : reader.features) {
    const NumberRange range = range_before(feature);
    // A feature that is multiplied by 0 may hold anything.
    ranges.push_back(std::isfinite(range.high - range.low) ? range : NumberRange{-1, 1});
  }
  return ranges;
}

}  // namespace onnxfix
