#include <array>
#include <cmath>
#include <numbers>
#include <ranges>

#include "exporters.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The other operand, if `value` is made by `op` from it and this constant.
Value* operand_beside(Value* value, std::string_view op, double constant, Analysis& analysis) {
  const Node* node = value ? value->producer() : nullptr;
  if (!node || !node->is(op) || !node->input(1)) return nullptr;
  const auto tensor = analysis.constant(*node->input(1));
  return tensor && tensor->size() == 1 && std::abs(tensor->only_double() - constant) < 1e-2 ? node->input(0) : nullptr;
}

/// x, if the node ends MXNet's spelling of GELU: x * (erf(x / sqrt 2) + 1) * 0.5.
Value* gelu_input(const Node& last, Analysis& analysis) {
  const Value* product = operand_beside(last.output(), "Mul", 0.5, analysis);
  if (!product || !product->producer() || !product->producer()->is("Mul")) return nullptr;
  const Value* erf = operand_beside(product->producer()->input(1), "Add", 1, analysis);
  if (!erf || !erf->producer() || !erf->producer()->is("Erf")) return nullptr;
  Value* x = operand_beside(erf->producer()->input(0), "Div", std::numbers::sqrt2, analysis);
  return x == product->producer()->input(0) ? x : nullptr;
}

/// Whole tokens only: "elu0" is in "net0_elu0_leakyrelu0", but not in "gelu0_fwd" or "selu0".
bool has_token(std::string_view name, std::string_view word) {
  return std::ranges::any_of(std::views::split(name, '_'), [&](auto part) {
    const std::string_view token(part);
    return token.starts_with(word) && token.find_first_not_of("0123456789", word.size()) == std::string_view::npos;
  });
}

void restore_elu(Node& node, Rewriter& rewriter) {
  Value* x = is_from_mxnet(rewriter.model) ? gelu_input(node, rewriter.analysis) : nullptr;
  if (!x) return;
  const std::string& layer = node.name.empty() ? node.output()->name : node.name;
  const bool named_elu = has_token(layer, "elu") && !has_token(layer, "gelu");
  // The Symbol API gives both the same name, so only test data can tell.
  if (!named_elu && !(rewriter.selection.has_evidence && !has_token(layer, "gelu"))) return;

  // Gluon's default, the bare operator's default, then round numbers.
  static constexpr std::array alphas{1.0F, 0.25F, 0.1F, 0.2F, 0.5F, 0.3F,  0.01F, 2.0F,
                                     1.5F, 0.05F, 0.4F, 0.6F, 0.7F, 0.75F, 0.8F,  0.9F};
  rewriter.report(node, "the layer '{}' {} an ELU, but was exported as GELU", layer, named_elu ? "is" : "may be")
      .severity(named_elu ? Severity::error : Severity::warning)
      .help("its alpha is lost, and is 1 by default")
      .guess(alphas.size(), [&](size_t choice) {
        rewriter.replace(node, {rewriter.before(node)("Elu", {x}, {{"alpha", alphas[choice]}})});
      });
}

}  // namespace

extern const Rule elu_exported_as_gelu{
    .name = "elu-exported-as-gelu",
    .summary =
        "MXNet's exporter tested `act_type in ('gelu')`, which holds for 'elu' too, and wrote ELU as GELU. "
        "Every tool accepts the file, and it is wrong. Only the layer's name gives it away.",
    .remedy = "Replace the five nodes with Elu. Its alpha is lost: 1 is assumed, and test data can find another.",
    .safety = Safety::unsafe,
    .meaning = Meaning::supplied,
    .heuristic = true,
    .ops = {"Mul"},
    .on_node = restore_elu};

}  // namespace onnxfix
