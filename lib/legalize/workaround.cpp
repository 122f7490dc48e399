#include "legalize/workaround.h"

#include <limits>
#include <ranges>

#include "ir/cast.h"
#include "legalize/shorthand.h"
#include "legalize/spellings.h"
#include "legalize/support.h"

namespace onnxfix {
namespace {

using enum DataType;

constexpr int deepest_workaround = 3;

/// Whether the op gives the same on `wide`, once its result is cast back.
bool may_stand_in(const Node& node, DataType wide, DataType type) {
  const OpTraits& op = traits_of(node);
  // Narrow floats are computed in float32 anyway.
  if (is_float(type))
    return is_narrow_float(type) && wide == float32 && (!op.has(Trait::quantized) || bit_width(type) == 16);
  if (op.has(Trait::quantized) || node.is("BitCast")) return false;
  // The large half of uint64 is negative as int64, which upsets only the order.
  if (type == uint64 && wide == int64) return op.has(Trait::modular) || (op.only_selects() && !op.has(Trait::orders));
  return holds_all(wide, type) && (is_integer(wide) || op.only_selects());
}

bool allows(const Schema& schema, std::string_view variable, DataType type) {
  const auto is_fine = [&](const Parameter& formal) { return formal.type_variable != variable || formal.allows(type); };
  return std::ranges::all_of(schema.inputs, is_fine) && std::ranges::all_of(schema.outputs, is_fine);
}

/// The narrowest types for which the target has a kernel.
std::optional<TypeChoice> wider_types(const Node& node, Analysis& analysis, const Conversions& conversions) {
  const Schema* schema = find_schema(node);
  if (!schema || !node.subgraphs().empty() || node.is_any_of({"Cast", "CastLike"})) return std::nullopt;
  const std::vector<Binding> own = bindings_of(node, analysis);
  const Kernels& kernels = *conversions.target().kernels;
  const std::string op = format_as(node.op());

  // Each variable in turn takes the first type that leaves some kernel in the running.
  std::vector<Binding> chosen;
  const auto choose = [&](this const auto& self) {
    if (!kernels.has(op, *node.opset(), chosen)) return false;
    if (chosen.size() == own.size()) return true;
    const auto [variable, type] = own[chosen.size()];
    for (const DataType wide : {type, uint8, int8, int32, uint32, int64, uint64, float32, float64}) {
      const bool is_barred = conversions.target().who_lacks(wide) || conversions.precision == type;
      if (wide != type && (is_barred || !may_stand_in(node, wide, type) || !allows(*schema, variable, wide))) continue;
      chosen.push_back({variable, wide});
      if (self()) return true;
      chosen.pop_back();
    }
    return false;
  };
  if (!choose() || chosen == own) return std::nullopt;
  TypeChoice types;
  for (const auto& [variable, type] : chosen) types[variable] = type;
  return types;
}

/// The same numbers as uint8, 128 higher. With the zero point moved likewise, they stand for the same.
Value& unsigned_twin(Sketch& s, Value& x) {
  const auto tensor = s.analysis().constant(x);
  if (!tensor) return s.cast(s("Add", {s.cast(x, int32), s.scalar(int32, 128)}), uint8);
  Tensor moved = Tensor::uninitialized(uint8, tensor->shape());
  std::ranges::transform(tensor->values<int8_t>(), moved.mutable_values<uint8_t>().begin(),
                         [](int8_t number) { return static_cast<uint8_t>(number + 128); });
  return s.constant(moved);
}

Operands on_unsigned_operands(Sketch& s) {
  const bool rescales = s.original.op().type.starts_with("QLinear");
  if (!rescales && !s.original.is_any_of({"ConvInteger", "MatMulInteger"})) s.decline("it has no zero points");
  Operands inputs(s.inputs().begin(), s.inputs().end());
  if (!rescales) {
    inputs.resize(4, nullptr);
    for (const size_t i : {0, 1}) {
      if (!inputs[i + 2].value && s.element(s.input(i)) == int8) inputs[i + 2] = s.scalar(int8, 0);
    }
  }
  for (Operand& input : inputs) {
    if (input.value && s.element(*input.value) == int8) input = unsigned_twin(s, *input.value);
  }
  Value& y = s(s.original.op(), inputs, s.attributes);
  if (!rescales || s.element(s.input(7)) != int8) return {y};
  return {s.cast(s("Sub", {s.cast(y, int32), s.scalar(int32, 128)}), int8)};
}

/// The position of the extreme is that of the first element which equals it.
Operands position_of_extreme(Sketch& s) {
  if (!s.original.is_any_of({"ArgMax", "ArgMin"}) || !is_integer(s.element(s.input(0)))) s.decline("it is no search");
  if (s.element(s.input(0)) == uint64) {
    // Wrapping around by half the range keeps the order.
    Value& half = s.constant(Tensor::scalar(std::numeric_limits<int64_t>::min()));
    return {s(s.original.op(), {s("Add", {s.cast(s.input(0), int64), half})}, s.attributes)};
  }
  const Attributes axes{{"axes", Ints{s.attributes.get<int64_t>("axis", 0)}}};
  Value& extreme = s(s.original.is("ArgMax") ? "ReduceMax" : "ReduceMin", {s.input(0)}, axes);
  return {s("ArgMax", {s.cast(s("Equal", {s.input(0), extreme}), float32)}, s.attributes)};
}

/// The lowerings of these make many nodes of each one. That is too high a price for the digits that the rule
/// no-kernel-double gives up.
bool is_layer_of_doubles(const Node& node, Analysis& analysis) {
  return node.is_any_of({"Conv", "ConvTranspose", "GRU", "LSTM", "RNN"}) && node.input(0) &&
         analysis.element(*node.input(0)) == float64;
}

bool has_workarounds(const Graph& graph, const Conversions& conversions, int depth);

std::optional<Lowered> find_workaround(const Node& node, Analysis& analysis, const Conversions& conversions,
                                       int depth) {
  if (is_layer_of_doubles(node, analysis)) return std::nullopt;
  std::vector<Drawing> drawings{on_unsigned_operands, position_of_extreme, draw_lowering};
  if (const auto types = wider_types(node, analysis, conversions)) {
    drawings.insert(drawings.begin(), [types](Sketch& s) { return with_types(s, *types); });
  }
  for (const Drawing& drawing : drawings) {
    const auto lowered = redraw(node, analysis, drawing);
    if (lowered && has_workarounds(lowered->graph(), conversions, depth + 1)) return *lowered;
  }
  // Spellings may lead back to each other, so one counts only if it needs no workaround in turn.
  for (const auto drawing : drawings_of(node.op()) | std::views::drop(1)) {
    const auto spelled = redraw(node, analysis, drawing);
    if (spelled && has_workarounds(spelled->graph(), conversions, deepest_workaround)) return *spelled;
  }
  return std::nullopt;
}

bool has_workarounds(const Graph& graph, const Conversions& conversions, int depth) {
  Analysis analysis;
  analysis.refresh(graph);
  return std::ranges::all_of(nodes_within(graph.model().graph()), [&](const Node* node) {
    if (conversions.target().who_lacks(node->op()) && !has_lowering(node->op())) return false;
    if (!missing_kernel(*node, analysis, conversions.target())) return true;
    return depth < deepest_workaround && find_workaround(*node, analysis, conversions, depth).has_value();
  });
}

}  // namespace

std::optional<Lowered> find_workaround(const Node& node, Analysis& analysis, const Conversions& conversions) {
  return find_workaround(node, analysis, conversions, 0);
}

bool has_workarounds(const Graph& graph, const Conversions& conversions) {
  return has_workarounds(graph, conversions, 0);
}

TypeChoice variables_that_widen(const Node& node, Analysis& analysis, DataType wide) {
  const Schema* schema = find_schema(node);
  if (!schema || node.is_any_of({"Cast", "CastLike"})) return {};
  TypeChoice types;
  for (const auto& [variable, type] : bindings_of(node, analysis)) {
    if (type != wide && may_stand_in(node, wide, type) && allows(*schema, variable, wide)) types[variable] = wide;
  }
  return types;
}

Operands with_types(Sketch& s, const TypeChoice& types) {
  const Node& node = s.original;
  const Schema* schema = find_schema(node);
  if (!schema || schema->misfit(node) || !node.subgraphs().empty()) s.decline("it doesn't take other types");
  Operands inputs(s.inputs().begin(), s.inputs().end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto type = types.find(schema->input(i)->type_variable);
    if (inputs[i].value && type != types.end()) inputs[i] = s.cast(*inputs[i].value, type->second);
  }
  Attributes attributes = s.attributes;
  if (const auto type = types.find(schema->outputs.front().type_variable); type != types.end()) {
    if (schema->attribute("dtype")) attributes.set({"dtype", int64_t{std::to_underlying(type->second)}});
    if (node.is("ConstantOfShape") && attributes.has("value")) {
      attributes.set({"value", Literal::of(cast(attributes.get<LiteralRef>("value")->load(), type->second))});
    }
  }
  // What the node gives on its own types says where the results go back to.
  const Node& own = s.node(node.op(), {s.inputs().begin(), s.inputs().end()}, s.attributes, node.outputs().size());
  const Node& other = s.node(node.op(), inputs, attributes, node.outputs().size());
  Operands results;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    results.emplace_back(s.cast(*other.output(i), s.element(*own.output(i))));
  }
  return results;
}

}  // namespace onnxfix
