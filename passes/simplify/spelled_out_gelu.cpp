//   y = 0.5 * x * (1 + Erf(x / √2))                                becomes      y = Gelu(x)
//   y = 0.5 * x * (1 + Tanh(√(2/π) * (x + 0.044715 * x³)))         becomes      y = Gelu<approximate = "tanh">(x)
//
// Exporters group the factors in many ways, so what goes into Erf or Tanh is multiplied out and then compared.

#include <cmath>
#include <numbers>

#include "simplify/patterns.h"

namespace onnxfix {
namespace {

/// The coefficients of 1, x, x² and x³.
using Cubic = std::array<double, 4>;

std::optional<Cubic> cubic_product(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

/// The value as a polynomial of x, if a few nodes compute it from x and stored numbers.
std::optional<Cubic> as_cubic(const Value* value, const Value& x, Rewriter& rewriter, int depth = 0) {
  constexpr int deepest = 6;
  if (value == &x) return Cubic{0, 1};
  if (const std::optional<double> number = stored_number(value, rewriter)) return Cubic{*number};
  const Node* node = depth < deepest ? made_by(value, {"Add", "Div", "Mul", "Pow"}, rewriter) : nullptr;
  std::optional<Cubic> a = node ? as_cubic(node->input(0), x, rewriter, depth + 1) : std::nullopt;
  const std::optional<Cubic> b = a ? as_cubic(node->input(1), x, rewriter, depth + 1) : std::nullopt;
  if (!b) return std::nullopt;
  if (node->is("Mul")) return cubic_product(*a, *b);
  if (node->is("Div")) return *b == Cubic{b->front()} ? cubic_product(*a, {1 / b->front()}) : std::nullopt;
  if (node->is("Pow")) return *a == Cubic{0, 1} && *b == Cubic{3} ? std::optional(Cubic{0, 0, 0, 1}) : std::nullopt;
  std::ranges::transform(*a, *b, a->begin(), std::plus{});
  return a;
}

/// Models spell the constants with six digits or more.
bool is_about(const std::optional<Cubic>& got, const Cubic& wanted) {
  return got && std::ranges::equal(*got, wanted, [](double a, double b) { return std::abs(a - b) <= 5e-6 * b; });
}

/// Gelu's attribute `approximate`, if `gate` is the 1 + Erf(...) or 1 + Tanh(...) that goes with x.
std::optional<std::string> approximation_in(const Value* gate, const Value& x, Rewriter& rewriter) {
  const auto [curve, one] = operands_with_stored(made_only_by(gate, {"Add"}, rewriter), rewriter);
  const Node* node = made_only_by(curve, {"Erf", "Tanh"}, rewriter);
  if (!node || stored_number(one, rewriter) != 1) return std::nullopt;
  const std::optional<Cubic> argument = as_cubic(node->input(0), x, rewriter);
  if (node->is("Erf") && is_about(argument, {0, 1 / std::numbers::sqrt2})) return "none";
  constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (node->is("Tanh") && is_about(argument, {0, slope, 0, slope * 0.044715})) return "tanh";
  return std::nullopt;
}

/// The other two factors, if the node and one Mul before it multiply them and 0.5.
std::optional<std::pair<Value*, Value*>> factors_beside_half(const Node& outer, Rewriter& rewriter) {
  for (const size_t side : {0, 1}) {
    const Node* inner = made_only_by(outer.input(side), {"Mul"}, rewriter);
    if (!inner) continue;
    std::vector<Value*> factors{outer.input(1 - side), inner->input(0), inner->input(1)};
    const auto halves = std::erase_if(factors, [&](const Value* one) { return stored_number(one, rewriter) == 0.5; });
    if (halves == 1) return std::pair(factors[0], factors[1]);
  }
  return std::nullopt;
}

void fuse_gelu(Node& node, Rewriter& rewriter) {
  // In a narrower type each step is rounded, and the op gives other numbers.
  if (!node.output() || rewriter.analysis.element(*node.output()) != DataType::float32 || !is_sound(node, rewriter))
    return;
  const auto factors = factors_beside_half(node, rewriter);
  if (!factors || !may_emit("Gelu", DataType::float32, node.graph(), rewriter.target)) return;
  for (const auto& [x, gate] : {*factors, std::pair(factors->second, factors->first)}) {
    const std::optional<std::string> approximation = approximation_in(gate, *x, rewriter);
    if (!approximation || !have_same_shape(*x, *node.output(), rewriter)) continue;
    rewriter.report(node, "with the nodes before it, it is a Gelu").fix([&] {
      rewriter.replace(node, {rewriter.before(node)("Gelu", {x}, {{"approximate", *approximation}})});
    });
    return;
  }
}

}  // namespace

extern const Rule spelled_out_gelu{
    .name = "spelled-out-gelu",
    .summary = "A float32 Gelu is written with Erf or Tanh, although the opset is 20 or later.",
    .remedy = "Write Gelu, unless the target lacks it.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Mul"},
    .on_node = fuse_gelu};

}  // namespace onnxfix
