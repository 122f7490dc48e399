#include "verify/port_map.h"

#include <cmath>
#include <ranges>

#include "exec/layout.h"
#include "ir/cast.h"
#include "ir/magnitude.h"

namespace onnxfix {
namespace {

PortMap map_of(const Value& value, const InterfaceEdits& edits) {
  PortMap port{.original = &value, .name = final_name(edits, value.name)};
  const Graph& graph = value.graph();
  if (value.is_input()) {
    port.declared = value.annotation.value_or(Annotation{}).type;
  } else if (const auto found = std::ranges::find(graph.outputs(), &value); found != graph.outputs().end()) {
    port.declared = graph.output_annotation(found - graph.outputs().begin()).type;
  }
  if (edits.types.contains(value.name)) port.type = edits.types.at(value.name);
  if (edits.transposes.contains(value.name)) port.permutation = edits.transposes.at(value.name);
  return port;
}

/// How far a number may move on its way into the type, in a tensor whose largest has this magnitude.
double allowed_rounding(DataType from, DataType to, double largest) {
  if (!is_float(from)) return 0;
  if (is_float(to)) return epsilon(to) * largest;
  // Pixels may lose their fractions, but probabilities may not.
  constexpr double least_range = 20;
  return largest >= least_range && to != DataType::boolean ? 1 : 1e-3 * largest;
}

}  // namespace

Datum PortMap::at_port(const Datum& datum) const {
  if (!type && !permutation) return datum;
  const Tensor tensor = permutation ? transpose(datum.tensor(), *permutation) : datum.tensor();
  return type ? cast(tensor, *type) : tensor;
}

Datum PortMap::at_original(const Datum& datum, DataType original_type) const {
  if (!type && !permutation) return datum;
  const Tensor tensor = is_known(original_type) ? cast(datum.tensor(), original_type) : datum.tensor();
  if (!permutation) return tensor;
  Ints back;
  for (int64_t axis = 0; axis < std::ssize(*permutation); ++axis) {
    back.push_back(std::ranges::find(*permutation, axis) - permutation->begin());
  }
  return transpose(tensor, back);
}

Type PortMap::port_type(const Type& original_type, const InterfaceEdits& edits) const {
  Type mapped = with_final_dim_names(edits, original_type);
  if (type || permutation) mapped.kind = Type::Kind::tensor;
  if (type) mapped.element = *type;
  if (permutation && mapped.rank() == std::ssize(*permutation)) {
    Dims permuted;
    for (const int64_t axis : *permutation) permuted.push_back((*mapped.dims)[axis]);
    mapped.dims = permuted;
  }
  return mapped;
}

std::optional<std::string> PortMap::loss(const Datum& datum) const {
  if (!type || !datum.is_tensor() || holds_all(*type, datum.tensor().type())) return std::nullopt;
  const std::vector<double> numbers = datum.tensor().doubles();
  const double allowed = allowed_rounding(datum.tensor().type(), *type, largest_magnitude(datum.tensor()));
  for (const auto [number, held] : std::views::zip(numbers, cast(datum.tensor(), *type).doubles())) {
    const bool is_kept =
        held == number || std::abs(held - number) <= allowed || (std::isnan(number) && std::isnan(held));
    if (!is_kept) return fmt::format("{} can't hold its value {:.9g}, which would become {:.9g}", *type, number, held);
  }
  return std::nullopt;
}

PortMaps::PortMaps(const Model& unedited, const InterfaceEdits& pending) {
  const Graph& graph = unedited.graph();
  for (const std::string& name : pending.inputs) inputs.push_back(map_of(*find_value(graph, name), pending));
  for (const Value* input : graph.inputs()) {
    const bool is_weight = input->initializer() && !input->is_overridable();
    if (is_weight || pending.bindings.contains(input->name)) continue;
    if (!std::ranges::contains(inputs, input, &PortMap::original)) inputs.push_back(map_of(*input, pending));
  }
  for (const std::string& name : pending.outputs) outputs.push_back(map_of(*find_value(graph, name), pending));
  for (size_t i = 0; pending.outputs.empty() && i < graph.outputs().size(); ++i) {
    outputs.push_back(map_of(*graph.outputs()[i], pending));
  }
}

}  // namespace onnxfix
