//   d = Sub(x, ReduceMean(x))
//   n = Div(d, Sqrt(Add(ReduceMean(Pow(d, 2)), epsilon)))      becomes      y = LayerNormalization(x, scale, bias)
//   y = Add(Mul(n, scale), bias)
//
// The scale and the bias may be absent, and the square may be Mul(d, d).

#include "analysis/symbolic_sizes.h"
#include "simplify/patterns.h"

namespace onnxfix {
namespace {

/// Over how many axes the node averages, if those are the last ones and it keeps them.
std::optional<int64_t> last_axes_averaged(const Node* mean, int64_t rank, Analysis& analysis) {
  if (!mean || !mean->attributes().flag("keepdims", true)) return std::nullopt;
  Ints axes = analysis.ints(mean->input(1)).value_or(mean->attributes().get<Ints>("axes", {}));
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  const bool are_last = !axes.empty() && axes.front() == rank - std::ssize(axes) && axes.back() == rank - 1 &&
                        std::ranges::adjacent_find(axes) == axes.end();
  return are_last ? std::optional(std::ssize(axes)) : std::nullopt;
}

bool is_square_of(const Value* square, const Value* value, Rewriter& rewriter) {
  const Node* node = made_only_by(square, {"Mul", "Pow"}, rewriter);
  if (!node || node->input(0) != value) return false;
  return node->is("Mul") ? node->input(1) == value : stored_number(node->input(1), rewriter) == 2;
}

struct Normalization {
  Value* x;
  /// The sizes of the axes over which it normalizes.
  Shape shape;
  float epsilon;
};

std::optional<Normalization> normalization_ending_at(const Node& div, Rewriter& rewriter) {
  const Node* root = made_only_by(div.input(1), {"Sqrt"}, rewriter);
  const Node* centering = root ? made_by(div.input(0), {"Sub"}, rewriter) : nullptr;
  if (!centering) return std::nullopt;
  Value* x = centering->input(0);
  const auto [variance, addend] = operands_with_stored(made_only_by(root->input(0), {"Add"}, rewriter), rewriter);
  const std::optional<double> epsilon = stored_number(addend, rewriter);
  const Node* mean = made_by(centering->input(1), {"ReduceMean"}, rewriter);
  const Node* mean_square = made_only_by(variance, {"ReduceMean"}, rewriter);
  if (!epsilon || !mean || !mean_square || mean->input(0) != x) return std::nullopt;
  if (!is_square_of(mean_square->input(0), div.input(0), rewriter)) return std::nullopt;

  // A constant of a higher rank would have added axes.
  Analysis& analysis = rewriter.analysis;
  const Type type = analysis.type(*x);
  if (!type.dims || analysis.type(*div.output()).rank() != type.rank()) return std::nullopt;
  const std::optional<int64_t> axes = last_axes_averaged(mean, *type.rank(), analysis);
  if (!axes || axes != last_axes_averaged(mean_square, *type.rank(), analysis)) return std::nullopt;
  Shape shape;
  for (int64_t axis = -*axes; axis < 0; ++axis) {
    std::optional<int64_t> size = type.size(axis);
    if (!size) size = rewriter.sizes().size(*x, axis).and_then(&Size::number);
    if (size < 1) return std::nullopt;
    shape.push_back(*size);
  }
  return Normalization{x, shape, static_cast<float>(*epsilon)};
}

/// If the only reader of `last` is this op with a stored operand of this shape, moves on to it and gives that operand.
Value* take_operand(Node*& last, std::string_view op, const Shape& shape, Rewriter& rewriter) {
  const std::span<const Use> uses = last->output()->uses();
  Node* reader = uses.size() == 1 ? uses[0].node : nullptr;
  if (!reader || !reader->is(op) || &reader->graph() != &last->graph() || !reader->output()) return nullptr;
  const auto [computed, stored] = operands_with_stored(reader, rewriter);
  if (!stored || stored_content(stored, rewriter)->shape() != shape || !is_sound(*reader, rewriter)) return nullptr;
  last = reader;
  return stored;
}

void fuse_layer_norm(Node& div, Rewriter& rewriter) {
  // The op computes in float32, so in any other type it would round differently.
  if (!div.output() || rewriter.analysis.element(*div.output()) != DataType::float32 || !is_sound(div, rewriter))
    return;
  if (!may_emit("LayerNormalization", DataType::float32, div.graph(), rewriter.target)) return;
  const std::optional<Normalization> norm = normalization_ending_at(div, rewriter);
  if (!norm) return;
  Node* last = &div;
  Value* scale = take_operand(last, "Mul", norm->shape, rewriter);
  Value* bias = take_operand(last, "Add", norm->shape, rewriter);
  // The op needs a scale, and one of ones must not make the file grow much.
  constexpr int64_t most_ones = 1 << 14;
  if (!scale && element_count(norm->shape) > most_ones) return;

  rewriter.report(div, "with the nodes around it, it is a LayerNormalization").fix([&] {
    Emitter emit = rewriter.before(*last);
    if (!scale)
      scale = &emit.constant(Tensor::of(norm->shape, Floats(static_cast<size_t>(element_count(norm->shape)), 1)));
    Operands operands{norm->x, scale};
    if (bias) operands.emplace_back(bias);
    const Attributes attributes{{"axis", -std::ssize(norm->shape)}, {"epsilon", norm->epsilon}};
    rewriter.replace(*last, {emit("LayerNormalization", operands, attributes)});
  });
}

}  // namespace

extern const Rule spelled_out_layer_norm{.name = "spelled-out-layer-norm",
                                         .summary =
                                             "A float32 layer normalization is written with ReduceMean, Sub, Pow, Sqrt "
                                             "and Div, although the opset is 17 or later.",
                                         .remedy = "Write LayerNormalization, unless the target lacks it.",
                                         .phase = Phase::simplification,
                                         .severity = Severity::warning,
                                         .wanted = wants_simplifying,
                                         .opt_in = OptIn::by_target,
                                         .ops = {"Div"},
                                         .on_node = fuse_layer_norm};

}  // namespace onnxfix
