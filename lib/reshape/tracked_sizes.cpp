#include "reshape/tracked_sizes.h"

#include <ranges>

#include "analysis/folding.h"
#include "ir/walk.h"
#include "trial/sizing.h"

namespace onnxfix {
namespace {

SymbolicSizes::AxisNames names_of_axes(std::span<const FreedDim> dims) {
  SymbolicSizes::AxisNames names;
  for (const FreedDim& dim : dims) {
    for (const auto& [input, axis] : dim.axes) names[{input, axis}] = dim.name;
  }
  return names;
}

/// Each dim that stays dynamic grows by a factor of its own, so that no two can be mistaken for each other. A whole
/// factor keeps a size divisible by what it was divisible by.
std::map<std::string, int64_t> new_sizes_of(std::span<const FreedDim> dims) {
  constexpr auto factors = std::to_array<int64_t>({2, 3, 5, 7, 11, 13});
  std::map<std::string, int64_t> sizes;
  for (size_t i = 0; const FreedDim& dim : dims) {
    sizes[dim.name] = dim.new_size.value_or(dim.old_size * factors[i++ % factors.size()]);
  }
  return sizes;
}

}  // namespace

Size product_of_sizes(std::span<const Size> sizes) { return std::ranges::fold_left(sizes, Size(1), std::multiplies{}); }

TrackedSizes::TrackedSizes(const Model& model, std::span<const FreedDim> dims)
    : symbolic(model, names_of_axes(dims)), dims_(dims) {
  const std::map<std::string, int64_t> new_sizes = new_sizes_of(dims);
  for (const FreedDim& dim : dims) variables_[dim.name] = {dim.old_size, new_sizes.at(dim.name), {dim.name}};
  choose_input_shapes(model);
  for (const Value* input : required_inputs(model.graph())) note_variables(*input);
  for (const Value* input : required_inputs(model.graph())) note_input(*input);
}

void TrackedSizes::choose_input_shapes(const Model& model) {
  Ints extents{224, 64, 32, 8};
  for (const FreedDim& dim : dims_) extents.push_back(dim.old_size);
  for (const int64_t extent : extents) {
    if (try_input_shapes(model, extent)) return;
  }
}

/// Whether there is no need to try another extent.
bool TrackedSizes::try_input_shapes(const Model& model, int64_t extent) {
  std::map<std::string, int64_t> old_sizes;
  for (const FreedDim& dim : dims_) old_sizes[dim.name] = dim.old_size;
  ShapeChooser chooser({.extent = extent, .past = std::max<int64_t>(extent / 2, 1)}, old_sizes);
  Analysis declared;
  for (const Value* input : required_inputs(model.graph())) {
    const Type& type = declared.type(*input);
    if (!type.is_tensor() || !type.dims) continue;
    Shape shape = chooser.choose(*type.dims);
    for (const FreedDim& dim : dims_) {
      for (const InputAxis& place : dim.axes) {
        if (place.input == input) shape.at(place.axis) = dim.old_size;
      }
    }
    at_old.assume(*input, {Type::tensor(type.element, shape)});
  }
  at_old.refresh(model.graph());
  return chooser.description().empty() || std::ranges::none_of(model.graph().nodes(), [&](const Node& node) {
           return at_old.conflict(node).has_value();
         });
}

/// A dim that isn't freed has the same size in both inferences.
void TrackedSizes::note_variables(const Value& input) {
  for (const auto [axis, old] : std::views::enumerate(at_old.type(input).static_shape().value_or(Shape{}))) {
    const auto name = symbolic.size(input, axis).value_or(old).variable_name();
    if (name) variables_.try_emplace(*name, old, old, std::set{*name});
  }
}

void TrackedSizes::note_input(const Value& input) {
  const std::optional<Shape> old_shape = at_old.type(input).static_shape();
  if (!old_shape || !at_old.type(input).is_tensor()) return;
  Sizes shape;
  for (const auto [axis, old] : std::views::enumerate(*old_shape)) {
    const Size size = symbolic.size(input, axis).value_or(old);
    shape.push_back(has_numbers(size) ? size : old);
  }
  assume(input, shape);
  note_sources(input, shape);
}

void TrackedSizes::enter(const Node& node) {
  at_new.refresh(node);
  symbolic.refresh(node);
  // What was assumed of a branch's result or of an unknown op's may tell more.
  at_old.refresh(node);
}

void TrackedSizes::assume(const Value& value, const Sizes& shape) {
  Shape old_shape;
  Shape new_shape;
  for (const Size& size : shape) {
    old_shape.push_back(old_size(size));
    new_shape.push_back(new_size(size));
  }
  const DataType element = at_old.element(value);
  if (!at_old.type(value).static_shape()) at_old.assume(value, {Type::tensor(element, old_shape)});
  // A constant stays one as long as its shape does.
  if (at_new.type(value).static_shape() != new_shape || varies(product_of_sizes(shape))) {
    at_new.assume(value, {Type::tensor(element, new_shape)});
  }
  symbolic.assume(value, element, shape);
  shapes_[&value] = shape;
}

void TrackedSizes::leave(const Node& node) {
  for (const Value* output : node.outputs()) {
    if (!output) continue;
    if (!shapes_.contains(output)) complete_shape(node, *output);
    if (const std::optional<Sizes> sizes = shape(output)) {
      inherit_factors(node, *output, *sizes);
      note_sources(*output, *sizes);
    }
  }
}

/// A dim whose numbers are known, but no expression that gives them, gets a variable of its own.
void TrackedSizes::complete_shape(const Node& node, const Value& value) {
  const std::optional<Shape> old_shape = at_old.type(value).static_shape();
  const std::optional<Shape> new_shape = at_new.type(value).static_shape();
  if (!at_old.type(value).is_tensor() || !old_shape || !new_shape || old_shape->size() != new_shape->size()) return;
  Sizes shape;
  bool has_made_up = false;
  for (size_t axis = 0; axis < old_shape->size(); ++axis) {
    const auto [old, now] = std::pair((*old_shape)[axis], (*new_shape)[axis]);
    const std::optional<Size> size = symbolic.size(value, static_cast<int64_t>(axis));
    if (size && has_numbers(*size) && old_size(*size) == old && new_size(*size) == now) {
      shape.push_back(*size);
      continue;
    }
    const std::string name = fmt::format("#{}[{}]", value.id(), axis);
    variables_[name] = {old, now,
                        old == now ? std::set<std::string>{} : origins_of_axis(node, axis, old_shape->size())};
    shape.push_back(Size::variable(name));
    has_made_up = true;
  }
  if (has_made_up) symbolic.assume(value, at_old.element(value), shape);
  shapes_[&value] = std::move(shape);
}

/// Those of the same axis of the first input, if that varies. Otherwise it may be any freed dim.
std::set<std::string> TrackedSizes::origins_of_axis(const Node& node, size_t axis, size_t rank) {
  const std::optional<Sizes> data = shape(node.input(0));
  if (data && data->size() == rank && varies((*data)[axis])) return origins((*data)[axis]);
  return {std::from_range, dims_ | std::views::transform(&FreedDim::name)};
}

std::optional<Sizes> TrackedSizes::shape(const Value* value) {
  if (!value) return std::nullopt;
  if (const auto known = shapes_.find(value); known != shapes_.end()) return known->second;
  if (value->producer()) return std::nullopt;

  // A weight, or the input of a subgraph.
  const std::optional<Shape> old_shape = at_old.type(*value).static_shape();
  if (old_shape && value->initializer()) return Sizes(std::from_range, *old_shape);
  if (old_shape && value->graph().owner()) complete_shape(*value->graph().owner(), *value);
  if (!shapes_.contains(value)) return std::nullopt;
  note_sources(*value, shapes_.at(value));
  return shapes_.at(value);
}

bool TrackedSizes::can_compute(const Size& size, const Graph& graph) const {
  return std::ranges::all_of(size.variables(), [&](const std::string& name) {
    return std::ranges::any_of(sources_, [&](const SizeSource& source) {
      return source.size.variable_name() == name && source.value->graph().encloses(graph);
    });
  });
}

std::optional<std::string> TrackedSizes::spelling(const Size& size) const {
  const std::string text = size.variable_name().value_or(format_as(size));
  return symbolic.declared(Dim::named(text)) == size ? std::optional(text) : std::nullopt;
}

bool TrackedSizes::has_numbers(const Size& size) const {
  return std::ranges::all_of(size.variables(), [&](const std::string& name) { return variables_.contains(name); });
}

int64_t TrackedSizes::old_size(const Size& size) const {
  if (const auto number = size.number()) return *number;
  return *size.substituted([&](const std::string& name) { return variables_.at(name).old_size; }).number();
}

int64_t TrackedSizes::new_size(const Size& size) const {
  if (const auto number = size.number()) return *number;
  return *size.substituted([&](const std::string& name) { return variables_.at(name).new_size; }).number();
}

std::set<std::string> TrackedSizes::origins(const Size& size) const {
  std::set<std::string> names;
  for (const std::string& name : size.variables()) {
    if (variables_.contains(name)) names.insert_range(variables_.at(name).origins);
  }
  return names;
}

bool TrackedSizes::has_origin(const Size& size, const std::function<bool(const FreedDim&)>& is_wanted) const {
  const std::set<std::string> names = origins(size);
  return std::ranges::any_of(dims_, [&](const FreedDim& dim) { return names.contains(dim.name) && is_wanted(dim); });
}

bool TrackedSizes::varies(const Size& size) const {
  if (size.number()) return false;
  return old_size(size) != new_size(size) ||
         has_origin(size, [](const FreedDim& dim) { return !dim.new_size || dim.is_batch; });
}

bool TrackedSizes::varies(const Value* value) {
  return std::ranges::any_of(shape(value).value_or(Sizes{}), [&](const Size& size) { return varies(size); });
}

bool TrackedSizes::follows_batch(const Size& size) const { return has_origin(size, &FreedDim::is_batch); }

bool TrackedSizes::follows_extent(const Size& size) const {
  return varies(size) && has_origin(size, std::not_fn(&FreedDim::is_batch));
}

bool TrackedSizes::is_freed_dim(const Size& size) const {
  return std::ranges::contains(dims_, size.variable_name(), &FreedDim::name);
}

bool TrackedSizes::has_chosen_sizes() const {
  return std::ranges::all_of(dims_, [](const FreedDim& dim) { return dim.new_size.has_value(); });
}

bool TrackedSizes::is_chosen(const Size& size) const {
  return !has_origin(size, [](const FreedDim& dim) { return !dim.new_size; });
}

std::vector<std::optional<int64_t>> TrackedSizes::baked_entries(const Value* list) {
  if (!list) return {};
  return {std::from_range, known_elements(symbolic.facts(*list)) | std::views::transform(&Dim::size)};
}

std::optional<Ints> TrackedSizes::baked_list(const Value* list) {
  return list && symbolic.facts(*list).constant ? at_old.ints(list) : std::nullopt;
}

Sizes TrackedSizes::factors(const Value& value, size_t axis) {
  const auto known = factors_.find({&value, axis});
  return known == factors_.end() ? Sizes{shape(&value).value().at(axis)} : known->second;
}

void TrackedSizes::set_factors(const Value& value, size_t axis, Sizes factors) {
  if (std::ranges::count_if(factors, [&](const Size& size) { return varies(size); }) > 1) {
    std::vector<Sizes>& orders = merges_[format_as(product_of_sizes(factors))];
    if (!std::ranges::contains(orders, factors)) orders.push_back(factors);
  }
  factors_[{&value, axis}] = std::move(factors);
}

/// An axis is made up as those of its size among the inputs are, provided that they agree. After a class token has been
/// sliced off there is no such axis, and then it is as any that has had that size.
void TrackedSizes::inherit_factors(const Node& node, const Value& value, const Sizes& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].number() || shape[axis].variable_name() || factors_.contains({&value, axis})) continue;
    std::vector<Sizes> candidates;
    for (const Value* input : node.inputs()) {
      for (const auto [index, size] : std::views::enumerate(this->shape(input).value_or(Sizes{}))) {
        const auto known = size == shape[axis] ? factors_.find({input, static_cast<size_t>(index)}) : factors_.end();
        if (known != factors_.end() && !std::ranges::contains(candidates, known->second)) {
          candidates.push_back(known->second);
        }
      }
    }
    if (candidates.empty()) candidates = merges_[format_as(shape[axis])];
    if (candidates.size() == 1) factors_[{&value, axis}] = candidates.front();
  }
}

void TrackedSizes::note_sources(const Value& value, const Sizes& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].number()) continue;
    const bool is_new = noted_sources_.emplace(format_as(shape[axis]), &value.graph(), shape.size(), axis).second;
    if (is_new) sources_.push_back({&value, axis, shape.size(), shape[axis]});
  }
}

}  // namespace onnxfix
