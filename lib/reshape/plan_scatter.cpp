// PyTorch exports an assignment to a part of a tensor with the coordinates of every element that it assigns to:
//
//   y[:, :, 2:4] = v      on [1, 3, 8]      ScatterND(y, indices, v)      with indices of [1, 3, 2, 3]
//
// Where those cover a whole axis, they are to cover it at any size.

#include "reshape/patterns.h"

namespace onnxfix {
namespace {

/// Whether it has planned the node. Each axis of the indices but the last must stand for that axis of the data.
bool cover_whole_axes(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  std::optional<Sizes> data = sizes.shape(node.input(0));
  std::optional<Sizes> shape = sizes.shape(node.input(1));
  std::optional<Sizes> updates = sizes.shape(node.input(2));
  if (!data || !shape || !updates || data->size() != updates->size() || sizes.varies(node.input(1))) return false;
  if (shape->empty() || shape->back() != std::ssize(*shape) - 1 || shape->size() > data->size() + 1) return false;

  std::vector<size_t> axes;
  for (size_t axis = 0; axis < data->size(); ++axis) {
    const Size size = sizes.varies((*data)[axis]) ? (*data)[axis] : (*updates)[axis];
    if (!sizes.varies(size)) continue;
    const auto agrees = [&](const Size& own) { return own == size || own == sizes.old_size(size); };
    if (!agrees((*data)[axis]) || !agrees((*updates)[axis])) return false;
    (*data)[axis] = (*updates)[axis] = size;
    if (axis + 1 >= shape->size()) continue;
    (*shape)[axis] = size;
    axes.push_back(axis);
  }
  if (!sizes.varies(product_of_sizes(*data))) return false;

  if (!axes.empty()) {
    const std::optional<Tensor> indices = planner.content(*node.input(1));
    const auto build = indices && indices->size() > 0 ? continue_indices(*indices, axes, *shape) : std::nullopt;
    if (!build) return false;
    planner.edit(node, [&node, build](SizeEmitter& emitter) { node.set_input(1, &(*build)(emitter)); });
    planner.replaced_operands.emplace(&node, 1);
  }
  if (data != sizes.shape(node.input(0)) && !planner.regrow_operand(node, 0, *data)) return true;
  if (updates != sizes.shape(node.input(2)) && !planner.regrow_operand(node, 2, *updates)) return true;
  sizes.assume(*node.output(), *data);
  return true;
}

}  // namespace

bool plan_scatter(Node& node, SizePlanner& planner) {
  if (cover_whole_axes(node, planner)) return true;
  look_for_old_sizes(node, planner);
  return false;
}

}  // namespace onnxfix
