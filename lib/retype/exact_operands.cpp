#include "retype/exact_operands.h"

#include <ranges>

#include "ir/walk.h"
#include "retype/float_sources.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

bool is_periodic(const Node& node) { return node.is_any_of({"Sin", "Cos", "Tan"}); }
bool is_tree(const Node& node) { return node.op().type.starts_with("TreeEnsemble"); }

/// Rounding never changes a sign, so a comparison with 0 has no threshold to miss.
bool compares_with_threshold(const Node& node, Analysis& analysis) {
  const auto is_zero = [&](const Value* input) {
    const std::optional<Tensor> constant = input ? analysis.constant(*input) : std::nullopt;
    return constant && constant->size() == 1 && is_float(constant->type()) && constant->only_double() == 0;
  };
  if (node.is("Equal")) return true;
  return node.is_any_of({"Less", "LessOrEqual", "Greater", "GreaterOrEqual"}) &&
         std::ranges::none_of(node.inputs(), is_zero);
}

bool makes_steps(const Node& node, Analysis& analysis) {
  if (node.is_any_of({"Cast", "CastLike"})) return node.output() && is_integer(analysis.element(*node.output()));
  const bool looks_up = node.op().type == "LabelEncoder" || node.op().type == "OneHotEncoder";
  return looks_up || (has_trait(node, Trait::jumps | Trait::quantizes) && !node.is_any_of({"TopK", "Sign"}));
}

/// For each value, the most layers that lie one after another on the way to it.
std::unordered_map<const Value*, int> layers_before(std::span<Node* const> nodes, Analysis& analysis) {
  std::unordered_map<const Value*, int> layers;
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (!output) continue;
      int most = 0;
      for (const Value* source : float_sources(*output, analysis)) most = std::max(most, layers[source]);
      layers[output] = most + (has_trait(*node, Trait::contracts) ? 1 : 0);
    }
  }
  return layers;
}

}  // namespace

void keep_exact_operands(Graph& graph, Analysis& analysis, HalfChoice& choice) {
  const std::vector<Node*> nodes = nodes_within(graph);
  const auto upstream_of = [&](const std::function<bool(const Use&)>& is_exact) {
    std::vector<const Value*> operands;
    for (Node* node : nodes) {
      for (const auto [index, input] : std::views::enumerate(node->inputs())) {
        const bool is_float32 = input && analysis.element(*input) == DataType::float32;
        if (is_float32 && is_exact({node, static_cast<size_t>(index)})) operands.push_back(input);
      }
    }
    return Upstream(operands, analysis);
  };

  const Upstream of_trees = upstream_of([](const Use& use) { return is_tree(*use.node); });
  choice.keep_nodes("a tree's splits", std::bind_front(&Upstream::has_node, &of_trees));
  choice.keep_weights("a tree's splits", std::bind_front(&Upstream::has_value, &of_trees));

  const Upstream of_angles = upstream_of([](const Use& use) { return is_periodic(*use.node); });
  choice.keep_nodes("the angle of a sine",
                    [&](const Node* node) { return is_periodic(*node) || of_angles.has_node(node); });
  // An angle can be of any size if one layer makes it from an input, as from a timestep. Then its weights count too.
  std::unordered_map<const Value*, int> layers = layers_before(nodes, analysis);
  const Upstream of_first_angles =
      upstream_of([&](const Use& use) { return is_periodic(*use.node) && layers[use.node->input(0)] <= 1; });
  choice.keep_weights("the angle of a sine", std::bind_front(&Upstream::has_value, &of_first_angles));

  const Upstream of_steps = upstream_of([&](const Use& use) {
    const bool places = role_of(use) == Role::shape || role_of(use) == Role::indices;
    return places || makes_steps(*use.node, analysis) || compares_with_threshold(*use.node, analysis);
  });
  choice.keep_nodes("a threshold or a step to integers", std::bind_front(&Upstream::has_node, &of_steps));
}

}  // namespace onnxfix
