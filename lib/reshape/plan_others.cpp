// Control flow, and the nodes of which too little is known to do more than look for an old size among their constants.

#include <ranges>

#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

/// The constant sizes and bounds among a node's operands and attributes.
Ints baked_sizes_of(const Node& node, TrackedSizes& sizes) {
  Ints numbers;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!traits_of(node).decides_shape(i) || traits_of(node).role(i) == Role::axes) continue;
    for (const std::optional<int64_t>& entry : sizes.baked_entries(node.input(i))) numbers.push_back(entry.value_or(0));
  }
  for (const char* name : {"output_shape", "ends", "shape"})
    numbers.append_range(node.attributes().get<Ints>(name, {}));
  return numbers;
}

Ints old_extents_of_operands(const Node& node, TrackedSizes& sizes) {
  Ints old_sizes;
  for (const Value* input : node.inputs()) {
    for (const Size& size : sizes.shape(input).value_or(Sizes{})) {
      if (sizes.follows_extent(size)) old_sizes.push_back(sizes.old_size(size));
    }
  }
  return old_sizes;
}

/// Whether its second operand holds positions that are constant, or that keep the old size of a tensor.
bool has_fixed_positions(const Node& node, SizePlanner& planner) {
  const std::optional<Sizes> shape = planner.sizes.shape(node.input(1));
  if (!shape || (traits_of(node).role(1) != Role::indices && !node.is("GridSample"))) return false;
  const auto is_old = [&](const Size& size) {
    return size.number() > 2 && !planner.sources_with_old_size(*size.number()).empty();
  };
  if (std::ranges::any_of(*shape, is_old)) return true;
  if (!planner.is_constant(*node.input(1))) return false;
  // A single position is taken at its word, if it is one of the first or counts from the end.
  const std::optional<Tensor> single = product_of_sizes(*shape) == 1 ? planner.content(*node.input(1)) : std::nullopt;
  return !single || single->only_double() > 1 || node.is("ReverseSequence");
}

}  // namespace

/// The result has the shape of the branch that is taken, if that is the same one at both sizes.
bool plan_if(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const std::optional<Ints> condition = sizes.at_old.ints(node.input(0));
  const Graph& then_branch = *node.attributes().get<Graph*>("then_branch");
  const Graph& else_branch = *node.attributes().get<Graph*>("else_branch");
  const bool is_decided = condition && condition->size() == 1 && condition == sizes.at_new.ints(node.input(0));
  for (const auto [output, yes, no] : std::views::zip(node.outputs(), then_branch.outputs(), else_branch.outputs())) {
    const std::optional<Sizes> shape = sizes.shape(is_decided && condition->front() == 0 ? no : yes);
    const auto is_visible = [&](const Size& size) { return sizes.can_compute(size, node.graph()); };
    if (!output || !shape || !std::ranges::all_of(*shape, is_visible)) continue;
    if (is_decided || shape == sizes.shape(no)) sizes.assume(*output, *shape);
  }
  return true;
}

bool plan_loop(Node& node, SizePlanner& planner) {
  const std::optional<Ints> trips = planner.sizes.baked_list(node.input(0));
  if (!trips || trips->size() != 1 || trips->front() < 2) return false;
  const std::vector<SizeSource> sources = planner.sources_with_old_size(trips->front());
  if (sources.empty()) return false;

  const std::string observation = fmt::format("Loop runs {} times", trips->front());
  if (planner.ask(node, observation, {{"run once for each position", true}, {"do so at any size", true}}) == 0) {
    planner.edit(
        node, [&node, size = sources.front().size](SizeEmitter& emitter) { node.set_input(0, &emitter.scalar(size)); });
  }
  return false;
}

/// Its results are known by their declarations alone, which have the old sizes.
bool plan_unknown_op(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (std::ranges::none_of(node.inputs(), [&](const Value* input) { return sizes.varies(input); })) return false;
  for (const Value* output : node.outputs()) {
    if (!output) continue;
    const bool keeps_shape =
        sizes.shape(node.input(0)) && sizes.at_old.type(*output).dims == sizes.at_old.type(*node.input(0)).dims;
    if (keeps_shape) {
      sizes.assume(*output, *sizes.shape(node.input(0)));
    } else {
      sizes.at_new.assume(*output, {sizes.at_old.type(*output).without_shapes()});
    }
  }
  return true;
}

void look_for_old_sizes(const Node& node, SizePlanner& planner) {
  // The axes that these make have been asked about already.
  if (node.is_any_of({"ConstantOfShape", "Range"})) return;
  const Ints old_sizes = old_extents_of_operands(node, planner.sizes);
  for (const int64_t number : baked_sizes_of(node, planner.sizes)) {
    // An unpooling or a grid gives the size of an earlier tensor.
    const bool is_earlier = !planner.sources_with_old_size(number).empty();
    const bool is_half = std::ranges::contains(old_sizes, 2 * number);
    if (number > 1 && (std::ranges::contains(old_sizes, number) || (!node.is("Tile") && (is_earlier || is_half)))) {
      planner.suspect(node, fmt::format("{} has {} as a constant", node.op(), number));
    }
  }
  if (!old_sizes.empty() && has_fixed_positions(node, planner)) {
    planner.suspect(node, fmt::format("{} has fixed positions, '{}'", node.op(), node.input(1)->name));
  }
}

void look_for_any_old_size(const Node& node, SizePlanner& planner) {
  for (const int64_t number : baked_sizes_of(node, planner.sizes)) {
    // Such small numbers are more often the corners of a box or the parts of a key point.
    if (number <= 4 || planner.sources_with_old_size(number).empty()) continue;
    planner.suspect(node,
                    fmt::format("{} has the old size {} as a constant, and the shape of its data can't be inferred",
                                node.op(), number));
  }
}

}  // namespace onnxfix
