#include "analysis/folding.h"

#include <array>
#include <numeric>

#include "exec/kernel_table.h"
#include "ir/cast.h"
#include "ir/constant.h"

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

void fold_shape(const Attributes& attributes, const Type& input, Facts& output) {
  if (!input.dims) return;
  const int64_t rank = *input.rank();
  const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = bound(attributes.get<int64_t>("start", 0));
  const int64_t end = std::max(start, bound(attributes.get<int64_t>("end", rank)));
  set_elements(output, {input.dims->begin() + start, input.dims->begin() + end});
}

/// Runs an op that only moves elements on tickets, each of which stands for one dim.
void move_elements(Kernel kernel, Call call, std::span<const Facts* const> inputs, Facts& output) {
  Dims pool;
  std::vector<Datum> data;
  for (const Facts* input : inputs) {
    const bool is_data = data.empty() || call.node.is("Concat");
    if (!is_data) {
      if (input && !(input->constant && is_small(input->type))) return;
      data.push_back(input ? input->constant->load() : Datum{});
      continue;
    }
    if (!input || !is_shape_like(input->type)) return;
    Tensor tickets(DataType::int64, *input->type.static_shape());
    std::ranges::iota(tickets.mutable_values<int64_t>(), std::ssize(pool));
    if (input->constant) {
      pool.append_range(input->constant->load().ints());
    } else {
      pool.append_range(input->elements.value_or(Dims(static_cast<size_t>(tickets.size()))));
    }
    data.emplace_back(tickets);
  }
  call.inputs = data;
  Dims moved;
  for (const int64_t ticket : kernel(call).at(0).tensor().ints()) moved.push_back(pool.at(static_cast<size_t>(ticket)));
  set_elements(output, std::move(moved));
}

void run_kernel(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
                std::span<Facts> outputs) {
  constexpr std::array movers{"Concat", "Gather", "Reshape", "Slice", "Squeeze", "Unsqueeze"};
  const KernelEntry* entry = find_kernel(node);
  if (!entry || entry->random || !node.subgraphs().empty()) return;
  if (!std::ranges::all_of(inputs,
                           [](const Facts* input) { return !input || (input->constant && is_small(input->type)); })) {
    const bool moves = std::ranges::any_of(movers, [&](const char* op) { return node.is(op); });
    if (moves && is_shape_like(outputs[0].type)) move_elements(entry->kernel, {node, attributes}, inputs, outputs[0]);
    return;
  }
  std::vector<Datum> data;
  for (const Facts* input : inputs) data.push_back(input ? input->constant->load() : Datum{});
  const Outputs results = entry->kernel({node, attributes, data});
  for (size_t i = 0; i < std::min(results.size(), outputs.size()); ++i)
    outputs[i] = facts_of(Literal::of(results[i].tensor()));
}

}  // namespace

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
