#include "analysis/folding.h"

#include <array>
#include <numeric>
#include <ranges>

#include "exec/kernel_table.h"
#include "ir/cast.h"
#include "ir/constant.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

constexpr double most_folded = 1024;

bool is_small(const Type& type) {
  const auto shape = type.static_shape();
  return type.is_tensor() && shape && std::ranges::fold_left(*shape, 1.0, std::multiplies{}) <= most_folded;
}

bool is_shape_like(const Type& type) {
  return (type.element == DataType::int64 || type.element == DataType::int32) && is_small(type) && *type.rank() <= 1;
}

void fold_shape(const Attributes& attributes, const Type& input, Facts& output) {
  if (!input.dims) return;
  const int64_t rank = *input.rank();
  const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = bound(attributes.get<int64_t>("start", 0));
  const int64_t end = std::max(start, bound(attributes.get<int64_t>("end", rank)));
  set_elements(output, {input.dims->begin() + start, input.dims->begin() + end});
}

/// An op that only moves elements can run on elements that are names. Each is given a number, the kernel moves the
/// numbers, and they are looked up again: Gather([batch, 3], 0) runs as Gather([1, 2], 0), and 1 stands for `batch`.
void move_elements(Kernel kernel, Call call, std::span<const Facts* const> inputs, Facts& output) {
  Dims numbered{0};  // The zeros that Pad fills in stand for themselves.
  std::vector<Datum> data;
  for (const auto [index, input] : std::views::enumerate(inputs)) {
    if (!input) {
      data.emplace_back();
    } else if (traits_of(call.node).role(index) != Role::data) {
      if (!input->constant || !is_small(input->type)) return;
      data.emplace_back(input->constant->load());
    } else {
      if (!is_shape_like(input->type)) return;
      Tensor numbers(DataType::int64, *input->type.static_shape());
      std::ranges::iota(numbers.mutable_values<int64_t>(), std::ssize(numbered));
      numbered.append_range(known_elements(*input));
      data.emplace_back(numbers);
    }
  }
  call.inputs = data;
  Dims moved;
  for (const int64_t number : kernel(call).at(0).tensor().ints()) moved.push_back(numbered.at(number));
  set_elements(output, std::move(moved));
}

void run_kernel(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
                std::span<Facts> outputs) {
  const KernelEntry* entry = find_kernel(node);
  if (!entry || has_trait(node, Trait::random) || !node.subgraphs().empty()) return;
  const auto is_small_constant = [](const Facts* input) {
    return !input || (input->constant && is_small(input->type));
  };
  if (!std::ranges::all_of(inputs, is_small_constant)) {
    const bool moves_sizes = has_trait(node, Trait::moves) && is_shape_like(outputs[0].type);
    if (moves_sizes) move_elements(entry->kernel, {node, attributes}, inputs, outputs[0]);
    return;
  }
  std::vector<Datum> data;
  for (const Facts* input : inputs) data.push_back(input ? input->constant->load() : Datum{});
  const Outputs results = entry->kernel({node, attributes, data});
  for (size_t i = 0; i < std::min(results.size(), outputs.size()); ++i)
    outputs[i] = facts_of(Literal::of(results[i].tensor()));
}

}  // namespace

void set_elements(Facts& facts, Dims elements) {
  if (!is_shape_like(facts.type) || std::ssize(elements) != element_count(*facts.type.static_shape())) return;
  Ints numbers;
  for (const Dim& dim : elements) {
    if (dim.size) numbers.push_back(*dim.size);
  }
  if (numbers.size() == elements.size()) {
    facts.constant = Literal::of(cast(Tensor::of(*facts.type.static_shape(), numbers), facts.type.element));
  } else if (!std::ranges::all_of(elements, &Dim::is_unknown)) {
    facts.elements = std::move(elements);
  }
}

Dims known_elements(const Facts& facts) {
  if (!is_shape_like(facts.type)) return {};
  if (facts.constant) return {std::from_range, facts.constant->load().ints()};
  return facts.elements.value_or(Dims(static_cast<size_t>(element_count(*facts.type.static_shape()))));
}

Facts facts_of(const LiteralRef& literal) {
  if (!is_known(literal->type) || std::ranges::any_of(literal->shape(), [](int64_t dim) { return dim < 0; })) return {};
  return {Type::tensor(literal->type, literal->shape()), literal->defect() ? nullptr : literal};
}

void fold(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
          std::span<Facts> outputs) {
  if (outputs.empty()) return;
  if (node.is("Constant")) {
    if (const LiteralRef literal = constant_attribute(attributes)) outputs[0] = facts_of(literal);
  } else if (node.is("Identity")) {
    outputs[0] = *inputs[0];
  } else if (node.is("Shape")) {
    fold_shape(attributes, inputs[0]->type, outputs[0]);
  } else if (node.is("Cast") && inputs[0]->elements) {
    // A narrower type would change large numbers.
    if (outputs[0].type.element == DataType::int64) set_elements(outputs[0], *inputs[0]->elements);
  } else if (std::ranges::all_of(outputs, is_small, &Facts::type)) {
    try {
      run_kernel(node, attributes, inputs, outputs);
    } catch (const std::exception&) {
      return;  // Then the content isn't known. A run will say why.
    }
  }
}

}  // namespace onnxfix
