// A Reshape keeps the elements in row-major order. So the freed axis is a run of positions, with a known number of
// positions before it, and the same numbers show which axis of the result holds it:
//
//   [batch=1, 6, 4] -> [1, 24]      Nothing comes before it, so it lies in axis 0.
//   [2, seq=5, 4]   -> [10, 4]      Two positions come before it, so it lies in axis 0, which is 2*seq.
//   [seq=6, 4]      -> [2, 3, 4]    It is spread over two axes, and the file doesn't say which should grow.

#include <numeric>

#include "reshape/freeing_plan.h"

namespace onnxfix {
namespace {

/// What is known of one Reshape at both sizes.
struct ReshapeShapes {
  Shape old_input;
  Shape grown_input;
  Shape old_result;
  /// What it gives unedited at the grown size. Absent if it fails there.
  std::optional<Shape> unedited_result;
};

/// Where the freed axes end up.
struct Placement {
  /// The result's shape as it should be at the grown size.
  Shape meant;
  /// For each axis of the result that grows, the axis of the input that it comes from.
  std::map<size_t, size_t> sources;
};

std::optional<ReshapeShapes> shapes_of(const Node& node, TwoSizes& sizes) {
  const auto old_input = sizes.old.type(*node.input(0)).static_shape();
  const auto grown_input = sizes.grown.type(*node.input(0)).static_shape();
  const auto old_result = sizes.old.type(*node.output()).static_shape();
  if (!old_input || !grown_input || !old_result) return std::nullopt;
  if (element_count(*old_input) == 0 || element_count(*old_result) == 0) return std::nullopt;
  auto unedited = sizes.grown.conflict(node) ? std::nullopt : sizes.grown.type(*node.output()).static_shape();
  if (unedited && element_count(*unedited) != element_count(*grown_input)) unedited.reset();
  return ReshapeShapes{*old_input, *grown_input, *old_result, unedited};
}

/// The axis of a result that holds a run of `length` positions, before which lie `offset` positions. Axes of size 1
/// leave a choice, and `preferred` wins if it is as good as any. Nothing if the run is spread over several axes.
std::optional<size_t> axis_that_holds(const Shape& result, int64_t offset, int64_t length,
                                      std::optional<size_t> preferred) {
  std::optional<size_t> best;
  int best_score = -1;
  int64_t before = 1;
  for (size_t axis = 0; axis < result.size(); before *= result[axis++]) {
    if (offset % before != 0 || (before * result[axis]) % (offset * length) != 0) continue;
    // An axis of its own is best. Then the outer part of one, as in batch * heads, but not of the features.
    const bool leads = offset == before && (axis + 1 < result.size() || axis == 0);
    const int score = (result[axis] == length ? 8 : 0) + (axis == preferred ? 4 : 0) + (leads ? 2 : 0);
    if (score <= best_score) continue;
    best = axis;
    best_score = score;
  }
  return best;
}

/// The axis of the result that grows already, through a -1 or a 0. If the node fails, the one in the same place.
std::optional<size_t> likeliest_axis(const ReshapeShapes& shapes, size_t input_axis, const Placement& so_far) {
  const Shape& result = shapes.old_result;
  if (!shapes.unedited_result) {
    const bool stays = input_axis < result.size() && result[input_axis] == shapes.old_input[input_axis];
    return stays ? std::optional(input_axis) : std::nullopt;
  }
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if ((*shapes.unedited_result)[axis] != result[axis] && !so_far.sources.contains(axis)) return axis;
  }
  return std::nullopt;
}

/// Nothing if one of the axes is spread over several.
std::optional<Placement> place_axes(const ReshapeShapes& shapes, std::span<const size_t> varying, FreeingPlan& plan) {
  Placement placement{.meant = shapes.old_result};
  for (const size_t axis : varying) {
    const int64_t old_dim = shapes.old_input[axis];
    const int64_t grown_dim = shapes.grown_input[axis];
    const int64_t outer = plan.outer_factors.contains(grown_dim) ? plan.outer_factors[grown_dim] : 1;
    const int64_t offset = element_count(std::span(shapes.old_input).first(axis)) * outer;
    const auto place = axis_that_holds(shapes.old_result, offset, std::gcd(old_dim, plan.sizes.old_size),
                                       likeliest_axis(shapes, axis, placement));
    if (!place || (placement.meant[*place] * grown_dim) % old_dim != 0) return std::nullopt;
    int64_t& size = placement.meant[*place];
    size = size * grown_dim / old_dim;
    placement.sources[*place] = axis;
    plan.outer_factors[size] = offset / element_count(std::span(shapes.old_result).first(*place));
  }
  return placement;
}

/// Each entry that must grow gets the simplest form that will do: 0, then -1, then a product with the axis's size.
void edit_target(Node& node, const Ints& target, const ReshapeShapes& shapes, const Placement& placement,
                 FreeingPlan& plan) {
  const bool zero_copies = !node.attributes().flag("allowzero");
  bool has_minus_one = std::ranges::contains(target, -1);
  for (const auto& [place, source] : placement.sources) {
    const int64_t entry = target[place];
    if (entry == placement.meant[place] || entry == -1 || (entry == 0 && place == source)) continue;
    SizeEdit edit{SizeEdit::Kind::set_entry, {&node, 1}, place, target.size()};
    if (zero_copies && place == source && shapes.old_input[source] == shapes.old_result[place]) {
      edit.number = 0;
    } else if (!has_minus_one) {
      edit.number = -1;
      has_minus_one = true;
    } else {
      edit.kind = SizeEdit::Kind::scale_entry;
    }
    plan.edits.push_back(edit);
  }
}

}  // namespace

bool plan_reshape(Node& node, FreeingPlan& plan) {
  TwoSizes& sizes = plan.sizes;
  const std::vector<size_t> varying = sizes.varying_axes(node.input(0));
  const std::optional<ReshapeShapes> shapes = varying.empty() ? std::nullopt : shapes_of(node, sizes);
  const std::optional<Ints> target = sizes.grown.ints(node.input(1));
  if (!shapes || !target) return false;

  const std::optional<Placement> placement = place_axes(*shapes, varying, plan);
  // A target that is computed from shapes was written for any size.
  const bool is_computed = target != sizes.old.ints(node.input(1));
  if (shapes->unedited_result && (!placement || is_computed || shapes->unedited_result == placement->meant))
    return true;

  if (placement) {
    edit_target(node, *target, *shapes, *placement, plan);
    sizes.assume_grown_shape(*node.output(), placement->meant);
  } else {
    plan.blockers.emplace_back(&node, fmt::format("Reshape spreads the axis of {} over several of {}",
                                                  to_string(shapes->old_input), to_string(shapes->old_result)));
    sizes.grown.assume(*node.output(), {Type::tensor(sizes.old.element(*node.output()))});
  }
  return true;
}

}  // namespace onnxfix
