// With a weight w:
//
//   t = Transpose(w)   u = Mul(t, 2)   y = MatMul(x, u)      becomes      y = MatMul(x, u)      with a weight u
//
// A whole expression is computed at once, so that a large value on the way to a small one is no obstacle. If its result
// would make the file grow, its last node stays and the operands of that are tried.

#include <cmath>
#include <ranges>

#include "legalize/differences.h"
#include "simplify/constant_cone.h"
#include "simplify/new_weights.h"
#include "simplify/nodes.h"

namespace onnxfix {
namespace {

/// In a double, since a shape may be of any size. Nothing unless the shape is known.
std::optional<double> bytes_of(const Type& type) {
  const std::optional<Shape> shape = type.static_shape();
  if (!shape || !type.is_tensor() || !is_known(type.element)) return std::nullopt;
  return std::ranges::fold_left(*shape, bit_width(type.element) / 8.0, std::multiplies{});
}

/// How much larger than the weights that it replaces a stored result may be.
double allowed_growth(const Model& model) {
  double weights = 0;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    weights += static_cast<double>(literal.stored_size());
  });
  return std::clamp<double>(weights / 128, 16 << 10, 4 << 20);
}

class ConstantFolder {
 public:
  ConstantFolder(Model& model, Rewriter& rewriter)
      : rewriter_(rewriter), analysis_(rewriter.analysis), allowed_growth_(allowed_growth(model)) {}

  void fold(Graph& graph) {
    std::vector<Value*> computed;
    for (const Node* node : nodes_within(graph)) {
      if (!can_compute(*node)) continue;
      computable_.insert(node);
      std::ranges::remove_copy(node->outputs(), std::back_inserter(computed), nullptr);
    }
    // Going forwards, later expressions start from what has been stored. Going back finds the operands of what stayed.
    for (Value* value : computed) store_if_needed(*value);
    for (Value* value : computed | std::views::reverse) store_if_needed(*value);
  }

 private:
  bool is_constant(const Value* value) const {
    return !value || computable_.contains(value->producer()) || stored_content(value, rewriter_);
  }

  bool can_compute(const Node& node) const {
    if (node.is("Constant") ||
        !std::ranges::all_of(node.inputs(), std::bind_front(&ConstantFolder::is_constant, this))) {
      return false;
    }
    // That is for the rule no-op, which makes no copy of a weight.
    if (node.is("Identity") && node.input(0) && node.input(0)->is_stored()) return false;
    return is_pure(node, rewriter_) && !unpacks_weight(node) && !takes_much_memory(node) && !is_disputed(node);
  }

  /// Weights that are stored in a narrow type are so on purpose, and a quantized runtime looks for these nodes.
  bool unpacks_weight(const Node& node) const {
    if (has_trait(node, Trait::quantized)) return true;
    if (!node.is_any_of({"Cast", "CastLike"}) || !node.output()) return false;
    const Type narrow = analysis_.type(*node.input(0));
    const DataType wide = analysis_.element(*node.output());
    if (!is_known(narrow.element) || !is_known(wide) || bit_width(wide) <= bit_width(narrow.element)) return false;
    // Masks are booleans by nature, and exporters mix int32 and int64 in shapes and indices.
    if (narrow.element == DataType::boolean || (is_integer(narrow.element) && bit_width(narrow.element) >= 32))
      return false;
    // A few numbers, such as the scales of a Resize, take less room in the wide type than the Cast does.
    constexpr double smallest_cast_node = 32;
    return bytes_of(analysis_.type(*node.output())).value_or(HUGE_VAL) > smallest_cast_node;
  }

  /// An operand and its result are in memory together, and in verification the stored result as well.
  bool takes_much_memory(const Node& node) const {
    constexpr double most_added = 64 << 20;
    constexpr double largest_operands = 256 << 20;
    const auto total = [&](std::span<Value* const> values) {
      double bytes = 0;
      for (const Value* value : values) bytes += value ? bytes_of(analysis_.type(*value)).value_or(0) : 0;
      return bytes;
    };
    const double read = total(node.inputs());
    return total(node.outputs()) > read + most_added || read > largest_operands;
  }

  /// Storing the standard's result would change what a model gives in onnxruntime.
  bool is_disputed(const Node& node) const {
    return std::ranges::contains(differences_at({node, analysis_}), Difference::Kind::reading, &Difference::kind);
  }

  /// A value needn't be stored if all its readers are computed too. If it can't be, its node no longer counts as such.
  void store_if_needed(Value& value) {
    const auto stays = [&](const Use& use) { return !computable_.contains(use.node); };
    if (std::ranges::none_of(value.uses(), stays) || !tried_.insert(&value).second) return;
    Node& node = *value.producer();
    const ConstantCone cone(value);
    const auto fits = [&](const Type& type) {
      // A conversion may have put a Cast here to do without the type.
      return bytes_of(type) <= static_cast<double>(cone.freed_bytes()) + allowed_growth_ &&
             !(node.is("Cast") && rewriter_.target.who_lacks(type.element));
    };
    const std::optional<Tensor> content = fits(analysis_.type(value)) ? cone.compute() : std::nullopt;
    if (!content || !fits(Type::tensor(content->type(), content->shape()))) {
      computable_.erase(&node);
      return;
    }
    rewriter_.report(value, "'{}' follows from weights alone", value.name).fix([&] {
      Emitter emit = rewriter_.before(node);
      rewriter_.replace(value, store_weight(*content, cone.weights(), emit));
    });
  }

  Rewriter& rewriter_;
  Analysis& analysis_;
  const double allowed_growth_;
  std::unordered_set<const Node*> computable_;
  std::unordered_set<const Value*> tried_;
};

void fold_constants(Graph& graph, Rewriter& rewriter) {
  if (!graph.is_main()) return;
  ConstantFolder folder(rewriter.model, rewriter);
  folder.fold(graph);
  for (const Function* function : rewriter.model.functions()) folder.fold(*function->body);
}

}  // namespace

extern const Rule constant_expression{
    .name = "constant-expression",
    .summary = "A value is computed from weights alone.",
    .remedy =
        "Store it. Random ops, inputs with a default, and the dequantizing or widening of weights stay. So does a node "
        "that reads more than 256 MiB, or whose result would add more than 1/128 to the weights, a limit that is never "
        "below 16 KiB or above 4 MiB.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_folding,
    .opt_in = OptIn::by_target,
    .on_graph = fold_constants};

}  // namespace onnxfix
