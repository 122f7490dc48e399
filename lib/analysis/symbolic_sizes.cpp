#include "analysis/symbolic_sizes.h"

#include <ranges>
#include <unordered_set>

#include "analysis/dim_names.h"
#include "analysis/size_rules.h"
#include "ir/walk.h"

namespace onnxfix {

SymbolicSizes::SymbolicSizes(const Model& model, Holds holds)
    : analysis_(std::bind_front(&SymbolicSizes::refine, this)) {
  table_.allows_empty = holds == Holds::always;
  assume_inputs(model, {});
  analysis_.refresh(model.graph());
}

SymbolicSizes::SymbolicSizes(const Model& model, const AxisNames& names)
    : analysis_(std::bind_front(&SymbolicSizes::refine, this)) {
  assume_inputs(model, names);
}

void SymbolicSizes::assume_inputs(const Model& model, const AxisNames& names) {
  Analysis declarations;
  for (const auto& [place, name] : names) {
    Type type = declarations.type(*place.first);
    type.dims.value().at(place.second) = Dim::named(name);
    declarations.assume(*place.first, {type});
    input_names_.insert(name);
  }
  for (const Value* input : model.graph().inputs()) {
    for (const Dim& dim : declarations.type(*input).dims.value_or(Dims{})) {
      const bool trusts_name = !table_.allows_empty && !is_placeholder_name(dim.symbol);
      if (!dim.symbol.empty() && trusts_name) input_names_.insert(dim.symbol);
    }
  }
  for (const Value* input : model.graph().inputs()) {
    if (input->is_stored()) continue;
    // The items of a sequence may differ in size, whatever their dims are called.
    Type type = declarations.type(*input);
    if (!type.is_tensor()) type = type.without_shapes();
    for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
      Dim& dim = (*type.dims)[axis];
      if (dim.size) continue;
      const Size size = declared(dim).value_or(table_.variable(fmt::format("{}[{}]", input->name, axis)));
      variables_of_input_[input].merge(size.variables());
      dim = table_.dim_for(size);
      table_.note_axis_size(size);
    }
    analysis_.assume(*input, {type});
  }
}

void SymbolicSizes::assume(const Value& value, DataType element, std::span<const Size> shape) {
  Dims dims;
  for (const Size& size : shape) {
    dims.push_back(table_.dim_for(size));
    if (!size.number()) table_.note_axis_size(size);
  }
  analysis_.assume(value, {Type::tensor(element, dims)});
}

std::optional<Size> SymbolicSizes::declared(const Dim& dim) const {
  if (dim.size) return table_.size_for(dim);
  // "batch-size" is a name, unless the inputs have dims called "batch" and "size".
  const auto is_known_name = [&](const std::string& name) { return input_names_.contains(name); };
  std::optional<Size> size = parse_size(dim.symbol);
  if (size && !size->number() && std::ranges::all_of(size->variables(), is_known_name)) return size;
  return input_names_.contains(dim.symbol) ? std::optional(table_.variable(dim.symbol)) : std::nullopt;
}

void SymbolicSizes::refine(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
                           std::span<Facts> outputs) {
  if (const Schema* schema = find_schema(node); schema && !schema->deprecated) {
    apply_size_rules({node, attributes, inputs, outputs, table_});
  } else if (!node.graph().model().find_function(node.op())) {
    // The shapes of an unknown op come from annotations, whose names mean nothing here.
    for (Facts& output : outputs) {
      if (!output.type.is_tensor()) output.type = output.type.without_shapes();
      for (Dim& dim : output.type.dims ? std::span(*output.type.dims) : std::span<Dim>{}) dim.symbol.clear();
    }
  }
  // A function's body is inferred anew for each call, and the call names what is left open.
  if (node.graph().function()) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.output(i) && outputs[i].type.dims) name_open_dims(node, i, *outputs[i].type.dims);
  }
}

void SymbolicSizes::name_open_dims(const Node& node, size_t index, Dims& dims) {
  for (const auto [axis, dim] : std::views::enumerate(dims)) {
    if (dim.size) continue;
    if (!table_.size_for(dim)) {
      // The id tells values of one name apart.
      const Value& value = *node.output(index);
      const std::string name = fmt::format("{}#{}[{}]", value.name, value.id(), axis);
      origins_[name] = &node;
      dim = table_.dim_for(table_.variable(name));
    }
    // A branch that isn't taken says nothing about the sizes in it.
    if (node.graph().is_main()) table_.note_axis_size(*table_.size_for(dim));
  }
}

std::optional<Size> SymbolicSizes::size(const Value& value, int64_t axis) {
  const std::optional<Dims>& dims = analysis_.type(value).dims;
  if (!dims || axis < -std::ssize(*dims) || axis >= std::ssize(*dims)) return std::nullopt;
  return table_.size_for((*dims)[static_cast<size_t>(axis < 0 ? axis + std::ssize(*dims) : axis)]);
}

PartialSizes SymbolicSizes::elements(const Value& value) { return table_.elements_of(analysis_.facts(value)); }

bool SymbolicSizes::are_equal(const Value& a, int64_t a_axis, const Value& b, int64_t b_axis) {
  const std::optional<Size> ours = size(a, a_axis);
  return ours && ours == size(b, b_axis);
}

SymbolicSizes::Dependence SymbolicSizes::dependence(const Size& size) const {
  Dependence found;
  for (const std::string& name : size.variables()) {
    if (const auto origin = origins_.find(name); origin != origins_.end()) {
      found.nodes.insert(origin->second);
    } else {
      found.dims.insert(name);
    }
  }

  std::vector<const Node*> queue(std::from_range, found.nodes);
  std::unordered_set<const Node*> seen(std::from_range, queue);
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const Value* source : dependencies(*queue[next])) {
      if (const auto input = variables_of_input_.find(source); input != variables_of_input_.end()) {
        found.dims.insert_range(input->second);
      }
      // The inputs of a loop's body come from the loop.
      const Node* maker = source->is_input() ? source->graph().owner() : source->producer();
      if (maker && seen.insert(maker).second) queue.push_back(maker);
    }
  }
  return found;
}

}  // namespace onnxfix
