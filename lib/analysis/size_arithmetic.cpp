// Exporters compute the targets of Reshape and Expand from the shapes of other tensors. Folding follows a size through
// the ops that only move it. This follows it through those that compute.

#include "analysis/size_rules.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using Combine = std::function<std::optional<Size>(const Size&, const Size&)>;

/// The operands are scalars or lists, so broadcasting only repeats a single element.
const std::optional<Size>& element_at(const PartialSizes& sizes, size_t index) {
  return sizes.at(sizes.size() == 1 ? 0 : index);
}

PartialSizes combined(const PartialSizes& a, const PartialSizes& b, const Combine& combine) {
  require(a.size() == b.size() || a.size() == 1 || b.size() == 1, "the lengths differ");
  PartialSizes result;
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const bool both_known = element_at(a, i) && element_at(b, i);
    result.push_back(both_known ? combine(*element_at(a, i), *element_at(b, i)) : std::nullopt);
  }
  return result;
}

/// Null for an op that is no such arithmetic.
Combine binary_operation(const NodeSizes& sized) {
  const Node& node = sized.node;
  SizeTable& table = sized.table;
  if (node.is("Sub")) return std::minus{};
  if (node.is("Min")) return [](const Size& a, const Size& b) { return smaller_of(a, b); };
  if (node.is("Max")) return [](const Size& a, const Size& b) { return larger_of(a, b); };
  if (node.is_any_of({"Add", "Mul"})) {
    // Once multiplied out, a product of two sizes no longer shows that it is positive.
    return [&](const Size& a, const Size& b) {
      Size result = node.is("Add") ? a + b : a * b;
      if (table.is_axis_size(a) && table.is_axis_size(b)) table.note_axis_size(result);
      return result;
    };
  }
  if (!node.is_any_of({"Div", "Mod"})) return nullptr;
  // ONNX rounds towards zero, which is the same as rounding down only without negative numbers.
  return [&](const Size& a, const Size& b) -> std::optional<Size> {
    if (!table.is_at_least_zero(a) || !table.is_axis_size(b)) return std::nullopt;
    return node.is("Div") ? floor_div(a, b) : a - floor_div(a, b) * b;
  };
}

Size product_of(const std::vector<Size>& sizes) { return std::ranges::fold_left(sizes, Size(1), std::multiplies{}); }

/// PyTorch's `expand` looks for a -1 among the sizes: Where(Equal(sizes, -1), ones, sizes).
void compare_sizes(const NodeSizes& sized) {
  const Combine is_equal = [&](const Size& a, const Size& b) -> std::optional<Size> {
    if (a == b) return 1;
    const auto exceeds = [&](const Size& x, const Size& y) {
      const SizeTable& table = sized.table;
      return table.is_positive(x - y) || (table.is_positive(x) && y.is_at_most(0)) ||
             (table.is_axis_size(x) && y.is_at_most(-1));
    };
    return exceeds(a, b) || exceeds(b, a) ? std::optional<Size>(0) : std::nullopt;
  };
  Ints answers;
  for (const auto& answer : combined(sized.partial_elements(0), sized.partial_elements(1), is_equal)) {
    if (!answer) return;
    answers.push_back(*answer->number());
  }
  if (const auto shape = sized.outputs[0].type.static_shape()) {
    sized.outputs[0].constant = Literal::of(cast(Tensor::of(*shape, answers), DataType::boolean));
  }
}

/// TensorFlow's shapes are int32.
void cast_sizes(const NodeSizes& sized) {
  PartialSizes sizes = sized.partial_elements(0);
  for (std::optional<Size>& size : sizes) {
    if (size && !std::in_range<int32_t>(size->number().value_or(0))) size.reset();
  }
  sized.set_elements(sizes);
}

}  // namespace

void compute_size_elements(const NodeSizes& sized) {
  const Node& node = sized.node;
  if (sized.outputs[0].constant || sized.outputs[0].elements) return;
  if (const Combine combine = binary_operation(sized)) {
    PartialSizes result = sized.partial_elements(0);
    for (size_t i = 1; i < sized.inputs.size(); ++i) result = combined(result, sized.partial_elements(i), combine);
    sized.set_elements(result);
  } else if (node.is("Neg")) {
    sized.set_elements(combined({Size(0)}, sized.partial_elements(0), std::minus{}));
  } else if (node.is("ReduceProd") && !sized.attributes.flag("noop_with_empty_axes")) {
    sized.set_elements({product_of(sized.elements(0))});
  } else if (node.is("Size")) {
    sized.set_elements({product_of(sized.shape(0))});
  } else if (node.is("Equal")) {
    compare_sizes(sized);
  } else if (node.is("Cast")) {
    cast_sizes(sized);
  }
}

}  // namespace onnxfix
