#include "verify/incurable.h"

#include "ir/walk.h"
#include "schema/op_traits.h"
#include "verify/cone.h"

namespace onnxfix {
namespace {

/// Whether the elements of the model's inputs have a say in it, and not just their shapes.
bool follows_input_elements(const Value& value) {
  const Cone cone = cone_of(std::array{&value}, [](const Value& one) {
    return one.producer() && has_trait(*one.producer(), Trait::reads_shape);
  });
  const std::vector<Value*> inputs(std::from_range, value.graph().model().graph().inputs());
  return std::ranges::any_of(cone.values, [&](const Value* one) { return std::ranges::contains(inputs, one); });
}

/// Whether other elements in the model's inputs could change the shapes that the node gives, or make it fail.
bool is_steered_by_elements(const Node& node) {
  if (!find_traits(node.op()) || !node.subgraphs().empty()) return true;
  if (node.is_any_of({"NonZero", "Unique", "Compress", "NonMaxSuppression", "StringNormalizer", "StringSplit"})) {
    return true;
  }
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const bool steers = node.input(i) && traits_of(node).role(i) != Role::data;
    if (steers && follows_input_elements(*node.input(i))) return true;
  }
  return false;
}

/// These reject certain elements of their data: a divisor of 0, a text that is no number, an unknown key.
bool can_fail_on_data(const Node& node) {
  return !node.op().domain.empty() || node.is_any_of({"Div", "Mod", "Cast", "CastLike", "OptionalGetElement"});
}

}  // namespace

bool is_incurable(std::span<const NodeFailure> failures, const Lineage& lineage, Analysis& analysis) {
  if (failures.empty()) return false;
  // A cause that names the sizes which don't fit reads differently for each size that has a part in it.
  const auto is_like_first = [&](const NodeFailure& one) {
    return one.node == failures.front().node && one.cause == failures.front().cause;
  };
  if (!failures.front().node || !std::ranges::all_of(failures, is_like_first)) return false;
  const Node& node = *failures.front().node;
  if (!node.graph().is_main() || can_fail_on_data(node)) return false;

  const auto has_rank = [&](const Value* input) { return analysis.type(*input).dims.has_value(); };
  if (!std::ranges::all_of(required_inputs(lineage.edited.graph()), has_rank)) return false;
  // With a dynamic dim in an operand, a size that wasn't tried may be the one that fits.
  const auto is_static = [&](const Value* input) {
    return !input || analysis.type(lineage.in_edited(*input)).static_shape();
  };
  const bool names_numbers = failures.front().cause.find_first_of("0123456789") != std::string::npos;
  if (!names_numbers && !std::ranges::all_of(node.inputs(), is_static)) return false;

  std::vector<const Value*> operands;
  std::ranges::copy_if(node.inputs(), std::back_inserter(operands), std::identity{});
  const Cone before = cone_of(operands, [&](const Value& value) { return is_static(&value); });
  return !is_steered_by_elements(node) &&
         std::ranges::none_of(before.nodes, [](const Node* one) { return is_steered_by_elements(*one); });
}

}  // namespace onnxfix
