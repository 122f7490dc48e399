#include "retype/half_screening.h"

#include <unordered_set>

#include "retype/long_sums.h"
#include "retype/retyping.h"

namespace onnxfix {
namespace {

using enum DataType;

bool is_matrix(const Literal& literal) {
  return std::ranges::count_if(literal.shape(), [](int64_t dim) { return dim > 1; }) >= 2;
}

/// The standard's ops only, and not those whose numbers are drawn or quantized. An If or a Loop passes float32 on,
/// while the nodes within it are judged like any others.
bool is_movable(const Node& node) {
  const bool draws = has_trait(node, Trait::random) && !node.is("Dropout");
  return canonical_domain(node.op().domain).empty() && !has_trait(node, Trait::quantized) && !draws &&
         node.subgraphs().empty();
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

/// Sorts the float32 values into kinds, from the inputs on, and judges each node by those of its operands.
class Screening {
 public:
  explicit Screening(Rewriter& rewriter) : rewriter_(rewriter), analysis_(rewriter.analysis) {
    raw_.insert_range(rewriter.model.graph().inputs());
  }

  HalfChoice choice;

  void screen(Node& node) {
    const auto any_input = [&](bool (Screening::*test)(const Value*)) {
      return std::ranges::any_of(node.inputs(), std::bind_front(test, this));
    };
    const bool has_extreme = any_input(&Screening::is_extreme);
    if (has_extreme) pass_on_extremes(node);
    if (!any_input(&Screening::is_activation) || has_trait(node, Trait::reads_shape)) {
      if (!has_trait(node, Trait::bounded) && node.subgraphs().empty()) exact_.insert_range(node.outputs());
      return;
    }

    if (is_summed_square(node)) {
      extreme_.insert(node.output());
      keep(node, "a sum of squares");
    } else if (sums_dynamic_axis(node, rewriter_)) {
      extreme_.insert_range(node.outputs());
      keep(node, "a sum of any length");
    } else if (has_extreme) {
      keep(node, "a mask, an epsilon or a norm's statistics");
    } else if (prepares_input(node)) {
      raw_.insert_range(node.outputs());
      keep(node, "the preparation of an input");
    } else if (!gives_float32(node) || has_trait(node, Trait::jumps)) {
      keep(node, "a decision that rounding could flip");
    } else if (breaks_onnxruntime(node)) {
      keep(node, "a fault of onnxruntime in float16");
    } else if (is_movable(node)) {
      choice.nodes.push_back(&node);
    }
  }

  void screen(Value& value) {
    if (!is_large_weight(value, analysis_) || value.uses().empty() || rewriter_.outside.pins(value)) return;
    const auto is_data = [](const Use& use) { return !use.is_graph_output() && role_of(use) == Role::data; };
    if (!std::ranges::all_of(value.uses(), is_data)) return;
    if (is_extreme(&value)) {
      choice.kept_weights["numbers beyond the range of float16"].push_back(&value);
    } else {
      choice.weights.push_back(&value);
    }
  }

 private:
  void keep(const Node& node, const std::string& reason) { choice.kept_nodes[reason].push_back(&node); }

  bool holds_float32(const Value* value) { return value && analysis_.element(*value) == float32; }
  bool gives_float32(const Node& node) {
    return std::ranges::any_of(node.outputs(), std::bind_front(&Screening::holds_float32, this));
  }

  /// A float that depends on the model's float inputs or weight matrices. The others are made of sizes, positions
  /// and small constants. They cost next to nothing, and must stay exact: float16 can't count past 2048.
  bool is_activation(const Value* value) {
    if (!holds_float32(value)) return false;
    const LiteralRef& constant = analysis_.facts(*value).constant;
    return constant ? is_matrix(*constant) : !exact_.contains(value);
  }

  /// Whether the node works on the model's inputs before any layer has.
  bool prepares_input(const Node& node) {
    bool reads_input = false;
    for (const Value* input : node.inputs()) {
      if (!is_activation(input) || analysis_.facts(*input).constant || input->initializer()) continue;
      if (!raw_.contains(input)) return false;
      reads_input = true;
    }
    return reads_input && !has_trait(node, Trait::contracts) && node.subgraphs().empty();
  }

  /// Whether the value may be too large or too small for float16, whatever the trial runs show.
  bool is_extreme(const Value* value) {
    if (!holds_float32(value)) return false;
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
        has_trait(node, Trait::reduces | Trait::moves) || node.op().type.starts_with("Scatter") ||
        node.is_any_of({"Add", "Sub", "Mul", "Div", "Neg", "Sqrt", "Reciprocal", "Pow", "Max", "Min", "Cast"});
    // A mask that is itself a float input is scaled up to the extreme.
    const bool by_constant = std::ranges::any_of(
        node.inputs(), [&](const Value* input) { return is_extreme(input) && analysis_.facts(*input).constant; });
    if (hands_on && (!scales || by_constant)) extreme_.insert_range(node.outputs());
  }

  Rewriter& rewriter_;
  Analysis& analysis_;
  std::unordered_set<const Value*> exact_;
  std::unordered_set<const Value*> extreme_;
  /// The model's inputs, and what is made of them without a layer.
  std::unordered_set<const Value*> raw_;
  std::unordered_map<LiteralRef, bool> survives_;
};

}  // namespace

bool is_summed_square(const Node& node) {
  const bool squares = node.is("Pow") || (node.is("Mul") && node.input(0) == node.input(1));
  return squares && node.output() && std::ranges::any_of(node.output()->uses(), [](const Use& use) {
           return use.node->is_any_of({"ReduceMean", "ReduceSum"});
         });
}

bool is_large_weight(const Value& value, Analysis& analysis) {
  constexpr int64_t fewest_elements = 1024;
  const LiteralRef constant = value.is_stored() ? analysis.facts(value).constant : nullptr;
  return constant && constant->type == float32 && !constant->sparse && is_matrix(*constant) &&
         element_count(constant->shape()) >= fewest_elements;
}

HalfChoice screen_for_half(Rewriter& rewriter) {
  Screening screening(rewriter);
  for (Node* node : nodes_within(rewriter.model.graph())) screening.screen(*node);
  for (const Graph* graph : graphs_within(rewriter.model.graph())) {
    for (Value* value : defined_values(*graph)) screening.screen(*value);
  }
  return std::move(screening.choice);
}

}  // namespace onnxfix
