#include "rewrite/binding.h"

#include "analysis/claims.h"
#include "analysis/dim_names.h"
#include "io/test_data.h"
#include "ir/walk.h"
#include "rewrite/interface_edits.h"

namespace onnxfix {
namespace {

bool is_named_dim(const Dim& dim) { return !dim.symbol.empty() && !is_placeholder_name(dim.symbol); }

/// With the sizes that --set-shape and --set-dim give it.
Type with_given_sizes(Type type, const std::string& name, const Conversions& conversions) {
  const auto shape = conversions.set_shapes.find(final_name(conversions.edits, name));
  if (shape != conversions.set_shapes.end()) type.dims = shape->second;
  for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
    const auto size = conversions.set_dims.find(final_dim_name(conversions.edits, (*type.dims)[axis].symbol));
    if (size != conversions.set_dims.end()) (*type.dims)[axis] = size->second;
  }
  return type;
}

std::optional<Binding::Source> source_of(const Dim& dim, const Graph& graph, const InterfaceEdits& edits) {
  for (Value* input : is_named_dim(dim) ? required_inputs(graph) : std::vector<Value*>{}) {
    const Dims dims = input->annotation.value_or(Annotation{}).type.dims.value_or(Dims{});
    const auto same = std::ranges::find(dims, dim);
    if (same != dims.end() && !edits.bindings.contains(input->name)) {
      return Binding::Source{input, static_cast<size_t>(same - dims.begin())};
    }
  }
  return std::nullopt;
}

Tensor read_bound_tensor(const std::string& name, const std::string& source, const Type& type) {
  if (type.kind != Type::Kind::unknown && !type.is_tensor()) {
    throw UsageError("--bind: '{}' is {}, and only a tensor can be a constant", name, type);
  }
  try {
    const Datum datum = read_datum(source, type);
    if (datum.is_tensor() && !contradicts(type, type_of(datum))) return datum.tensor();
    throw UsageError("{} holds {}, but the input is {}", source, datum, type);
  } catch (const UsageError& error) {
    throw UsageError("--bind {}: {}", name, error.what());
  }
}

}  // namespace

Binding Binding::of(const Value& input, const Conversions& conversions) {
  const InterfaceEdits& edits = conversions.edits;
  const std::string& source = edits.bindings.at(input.name);
  const Type declared = input.annotation.value_or(Annotation{}).type;
  Type type = with_given_sizes(declared, input.name, conversions);

  std::map<size_t, Source> sources;
  const bool fills = !is_datum_file(source) && !source.contains(',');
  for (size_t axis = 0; fills && type.dims && axis < type.dims->size(); ++axis) {
    Dim& dim = (*type.dims)[axis];
    if (const std::optional<Source> found = source_of(dim, input.graph(), edits)) sources[axis] = *found;
    if (!dim.size || *dim.size < 0) dim = 1;
  }

  Binding binding{read_bound_tensor(input.name, source, type), sources};
  for (size_t axis = 0; declared.rank() == binding.content.rank() && axis < declared.dims->size(); ++axis) {
    const Dim& dim = (*declared.dims)[axis];
    if (!is_named_dim(dim) || sources.contains(axis)) continue;
    binding.sizes[final_dim_name(edits, dim.symbol)] = binding.content.shape()[axis];
  }
  return binding;
}

}  // namespace onnxfix
