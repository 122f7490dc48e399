#include "retype/half_precision.h"

#include <unordered_set>

#include "ir/cast.h"
#include "retype/half_trial.h"
#include "retype/retyping.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The standard's ops only, and not those whose numbers are drawn or quantized.
bool is_movable(const Node& node) {
  const bool draws = has_trait(node, Trait::random) && !node.is("Dropout");
  return canonical_domain(node.op().domain).empty() && !has_trait(node, Trait::quantized) && !draws;
}

/// In float16, onnxruntime 1.26 fails to run a scatter that reduces, and crashes on loading a MatMul whose operand
/// has its first axis transposed away.
bool breaks_onnxruntime(const Node& node) {
  if (node.op().type.starts_with("Scatter")) return node.attributes().get<std::string>("reduction", "none") != "none";
  if (!node.is("Transpose") || !node.output()) return false;
  const Ints order = node.attributes().get<Ints>("perm", {});
  return order.size() > 2 && order[0] == 1 &&
         std::ranges::any_of(node.output()->uses(), [](const Use& use) { return use.node->is("MatMul"); });
}

/// What the graph alone says. Test data can't be relied on for a full mask, an all-zero row or a long sequence.
class Screening {
 public:
  explicit Screening(Analysis& analysis) : analysis_(analysis) {}

  void screen(Node& node, HalfChoice& choice) {
    const auto any_input = [&](const auto& test) { return std::ranges::any_of(node.inputs(), test); };
    const auto is_float32 = [&](const Value* value) { return value && analysis_.element(*value) == float32; };

    const bool has_activation = any_input([&](const Value* input) { return is_activation(input); });
    if (!has_activation && !has_trait(node, Trait::bounded) && node.subgraphs().empty() && !is_from_bytes(node)) {
      exact_.insert_range(node.outputs());
    }
    if (!has_activation || node.is_any_of({"Shape", "Size"})) {
      if (any_input([&](const Value* input) { return is_extreme(input); })) pass_on_extremes(node);
      if (node.is("If") || is_from_bytes(node) || fills_exactly(node)) choice.nodes.push_back(&node);
      return;
    }

    if (is_summed_square(node)) {
      extreme_.insert(node.output());
      choice.kept["a sum of squares"].push_back(&node);
    } else if (any_input([&](const Value* input) { return is_extreme(input); })) {
      pass_on_extremes(node);
      choice.kept["a mask, an epsilon or a norm's statistics"].push_back(&node);
    } else if (!std::ranges::any_of(node.outputs(), is_float32) || has_trait(node, Trait::jumps)) {
      choice.kept["a decision that rounding could flip"].push_back(&node);
    } else if (breaks_onnxruntime(node)) {
      choice.kept["onnxruntime's sake"].push_back(&node);
    } else if (is_movable(node)) {
      choice.nodes.push_back(&node);
    }
  }

 private:
  static bool fills_exactly(const Node& node) {
    if (!node.is("ConstantOfShape")) return false;
    const auto fill = node.attributes().optional<LiteralRef>("value");
    return !fill || ((*fill)->type == float32 && rounded_to_half((*fill)->load()) == (*fill)->load());
  }

  bool is_from_bytes(const Node& node) {
    return node.is("Cast") && node.input(0) && node.output() && analysis_.element(*node.output()) == float32 &&
           holds_all(float16, analysis_.element(*node.input(0)));
  }

  /// A float that depends on the model's float inputs or weight matrices. The others are made of sizes, positions
  /// and small constants. They cost next to nothing, and must stay exact: float16 can't count past 2048.
  bool is_activation(const Value* value) {
    if (!value || analysis_.element(*value) != float32) return false;
    const LiteralRef& constant = analysis_.facts(*value).constant;
    if (!constant) return !exact_.contains(value);
    return std::ranges::count_if(constant->shape(), [](int64_t dim) { return dim > 1; }) >= 2;
  }

  bool is_extreme(const Value* value) {
    if (!value || analysis_.element(*value) != float32) return false;
    if (extreme_.contains(value)) return true;
    const Node* node = value->producer();
    const auto fill =
        node && node->is("ConstantOfShape") ? node->attributes().optional<LiteralRef>("value") : std::nullopt;
    const LiteralRef constant = fill.value_or(analysis_.facts(*value).constant);
    if (!constant) return false;
    const auto [verdict, is_new] = survives_.try_emplace(constant);
    if (is_new) {
      const Tensor tensor = constant->load();
      verdict->second = survives(tensor, float16);
      tensor.bytes().evict();
    }
    return !verdict->second;
  }

  /// Up to the Softmax that takes a mask, or the division by a norm.
  void pass_on_extremes(const Node& node) {
    const auto is_plain = [&](const Value* input) { return is_activation(input) && !is_extreme(input); };
    const bool scales = node.is_any_of({"Mul", "Div"}) && std::ranges::any_of(node.inputs(), is_plain);
    const bool hands_on =
        has_trait(node, Trait::reduces | Trait::moves) ||
        node.is_any_of({"Add", "Sub", "Mul", "Div", "Neg", "Sqrt", "Reciprocal", "Pow", "Max", "Min", "Cast"});
    // A mask that is itself a float input is scaled up to the extreme.
    const bool by_constant = std::ranges::any_of(
        node.inputs(), [&](const Value* input) { return is_extreme(input) && analysis_.facts(*input).constant; });
    if (hands_on && (!scales || by_constant)) extreme_.insert_range(node.outputs());
  }

  Analysis& analysis_;
  std::unordered_set<const Value*> exact_;
  std::unordered_set<const Value*> extreme_;

  std::unordered_map<LiteralRef, bool> survives_;
};

}  // namespace

bool is_summed_square(const Node& node) {
  const bool squares = node.is("Pow") || (node.is("Mul") && node.input(0) == node.input(1));
  return squares && node.output() && std::ranges::any_of(node.output()->uses(), [](const Use& use) {
           return use.node->is_any_of({"ReduceMean", "ReduceSum"});
         });
}

HalfChoice choose_for_half(Rewriter& rewriter) {
  HalfChoice choice;
  Screening screening(rewriter.analysis);
  for (Node* node : nodes_within(rewriter.model.graph())) screening.screen(*node, choice);
  if (rewriter.trials && !Retyping(rewriter, float32, float16, choice.nodes).empty()) {
    try_in_half(*rewriter.trials, rewriter, choice);
  }
  return choice;
}

}  // namespace onnxfix
