#include "analysis/node_sizes.h"

#include "analysis/folding.h"
#include "exec/kernel.h"

namespace onnxfix {
namespace {

template <class T>
T known(std::optional<T> answer) {
  if (!answer) throw Unsupported("a size is not known");
  return *std::move(answer);
}

}  // namespace

Dim SizeTable::dim_for(const std::optional<Size>& size) {
  if (!size) return {};
  if (const auto number = size->number()) return *number;
  return Dim::named(by_name_.try_emplace(format_as(*size), *size).first->first);
}

std::optional<Size> SizeTable::size_for(const Dim& dim) const {
  // Exporters write the largest integer for "to the end", which is no size.
  constexpr int64_t largest = int64_t{1} << 60;
  if (dim.size) return *dim.size > -largest && *dim.size < largest ? std::optional<Size>(*dim.size) : std::nullopt;
  const auto found = by_name_.find(dim.symbol);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

PartialSizes SizeTable::elements_of(const Facts& facts) const {
  PartialSizes sizes;
  for (const Dim& element : known_elements(facts)) sizes.push_back(size_for(element));
  return sizes;
}

const Facts& NodeSizes::facts(size_t input) const {
  if (!has(input)) throw Unsupported("an input is omitted");
  return *inputs[input];
}

int64_t NodeSizes::rank(size_t input) const { return known(facts(input).type.rank()); }

size_t NodeSizes::axis(int64_t axis) const { return normalize_axis(axis, rank(0)); }

Size NodeSizes::dim(size_t input, size_t axis) const {
  require(std::cmp_less(axis, rank(input)), "there is no axis {}", axis);
  return known(table.size_for((*facts(input).type.dims)[axis]));
}

std::vector<Size> NodeSizes::shape(size_t input) const {
  std::vector<Size> sizes;
  for (size_t axis = 0; std::cmp_less(axis, rank(input)); ++axis) sizes.push_back(dim(input, axis));
  return sizes;
}

PartialSizes NodeSizes::partial_elements(size_t input) const {
  PartialSizes sizes = table.elements_of(facts(input));
  if (sizes.empty()) throw Unsupported("the content of an input is not known");
  return sizes;
}

std::vector<Size> NodeSizes::elements(size_t input) const {
  std::vector<Size> sizes;
  for (const std::optional<Size>& size : partial_elements(input)) sizes.push_back(known(size));
  return sizes;
}

Tensor NodeSizes::constant(size_t input) const {
  if (!facts(input).constant) throw Unsupported("an input is no constant");
  return facts(input).constant->load();
}

Ints NodeSizes::numbers(size_t input, std::string_view attribute) const {
  return attributes.has(attribute) ? attributes.get<Ints>(attribute) : constant(input).ints();
}

void NodeSizes::set_rank(size_t rank, size_t output) const {
  if (output < outputs.size() && !outputs[output].type.dims) outputs[output].type.dims.emplace(rank);
}

void NodeSizes::keep_dims_but(const Ints& axes, size_t output) const {
  set_rank(static_cast<size_t>(rank(0)), output);
  for (int64_t i = 0; i < rank(0); ++i) {
    const bool changes = std::ranges::contains(axes, i) || std::ranges::contains(axes, i - rank(0));
    set_dim(i, changes ? std::nullopt : table.size_for((*facts(0).type.dims)[i]), output);
  }
}

void NodeSizes::set_dim(size_t axis, const std::optional<Size>& size, size_t output) const {
  if (output >= outputs.size()) return;
  std::optional<Dims>& dims = outputs[output].type.dims;
  if (!dims || axis >= dims->size() || (*dims)[axis].size) return;
  const bool is_negative = size && size->number().value_or(0) < 0;
  (*dims)[axis] = is_negative ? Dim{} : table.dim_for(size);
}

void NodeSizes::set_elements(const PartialSizes& sizes) const {
  Dims dims;
  for (const std::optional<Size>& size : sizes) dims.push_back(table.dim_for(size));
  onnxfix::set_elements(outputs[0], std::move(dims));
}

}  // namespace onnxfix
