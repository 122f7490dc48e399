#include "legalize/restate.h"

#include <array>
#include <map>
#include <ranges>

#include "base/text.h"
#include "exec/same_op.h"
#include "ir/cast.h"
#include "ir/constant.h"
#include "legalize/forms.h"
#include "legalize/lowering.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

std::span<const VersionChange> changes_of(const OpName& op) {
  static const auto by_op = [] {
    std::map<std::string_view, VersionChanges> table;
    for (const auto family : {legacy_changes, indexing_changes, math_changes, layer_changes, resize_changes}) {
      for (const VersionChange& change : family()) {
        for (const std::string_view name : change.ops) table[name].push_back(change);
      }
    }
    return table;
  }();
  const auto found = by_op.find(format_as(op));
  return found == by_op.end() ? std::span<const VersionChange>{} : found->second;
}

bool has_default(const AttributeSpec& spec) { return kind_of(spec.fallback) != AttributeKind::undefined; }

/// Whether a version without this attribute does what the node asks for.
bool is_dispensable(const Attribute& given, const AttributeSpec& spec) {
  // Hints to runtimes of the past, and options for types that are just as new as they are.
  constexpr std::array inert{"consumed_inputs", "output_sequence", "saturate", "round_mode", "seed"};
  if (std::ranges::contains(inert, given.name) || given.value == spec.fallback) return true;
  const auto dilations = given.name == "dilations" ? value_as<Ints>(given.value) : std::nullopt;
  return dilations && std::ranges::count(*dilations, 1) == std::ssize(*dilations);
}

/// The name that an input has as an attribute of another version.
std::string attribute_name(const Parameter& input) {
  return input.name == "constant_value" ? "value" : lower_case(input.name);
}

Value& as_input(const Attribute& attribute, const Parameter& input, const Schema& schema, Form& form, Sketch& s) {
  if (const auto* number = std::get_if<float>(&attribute.value)) {
    const bool like_data = input.type_variable == schema.inputs[0].type_variable;
    return like_data ? s.like(form.input(0), *number) : s.scalar(DataType::float32, *number);
  }
  if (const auto* numbers = std::get_if<Floats>(&attribute.value)) return s.constant(Tensor::list(*numbers));
  return s.ints(form.attributes.get<Ints>(attribute.name));
}

AttributeValue as_attribute(const Value& input, const AttributeSpec& spec, Sketch& s) {
  const auto tensor = s.analysis().constant(input);
  if (!tensor) s.decline("its input '{}' must be a constant to become the attribute '{}'", input.name, spec.name);
  if (spec.kind == AttributeKind::integers) return tensor->ints();
  if (spec.kind == AttributeKind::integer) return tensor->only_int();
  const Tensor floats = cast(*tensor, DataType::float32);
  if (cast(floats, tensor->type()) != *tensor) s.decline("its {} doesn't fit into a float attribute", spec.name);
  if (spec.kind == AttributeKind::real) return static_cast<float>(floats.only_double());
  return Floats(std::from_range, floats.values<float>());
}

void carry_attribute(Form& form, const AttributeSpec& spec, const Schema& to, Sketch& s) {
  const Attribute* given = form.attributes.find(spec.name);
  if (const AttributeSpec* next = to.attribute(spec.name)) {
    if (!given && has_default(spec) && spec.fallback != next->fallback) form.set(spec.name, spec.fallback);
    return;
  }
  if (!given) return;
  if (!is_dispensable(*given, spec)) {
    const auto input = std::ranges::find(to.inputs, spec.name, attribute_name);
    if (input == to.inputs.end()) s.decline("it takes no attribute '{}' at opset {}", spec.name, s.opset());
    form.set_input(static_cast<size_t>(input - to.inputs.begin()), as_input(*given, *input, to, form, s));
  }
  form.attributes.erase(spec.name);
}

/// The part of a step that the two schemas tell.
void carry_over(Form& form, const Schema& from, const Schema& to, Sketch& s) {
  for (; form.inputs.size() > to.max_inputs; form.inputs.pop_back()) {
    if (!form.inputs.back()) continue;
    const Parameter* input = from.input(form.inputs.size() - 1);
    require(input, "it has too many inputs");
    const AttributeSpec* spec = to.attribute(attribute_name(*input));
    if (!spec) s.decline("it takes no input '{}' at opset {}", input->name, s.opset());
    form.set(spec->name, as_attribute(*form.inputs.back(), *spec, s));
  }
  for (const AttributeSpec& spec : from.attributes) carry_attribute(form, spec, to, s);
  for (; form.output_count > to.max_outputs; --form.output_count) {
    if (s.wants(form.output_count - 1)) s.decline("it has no output {} at opset {}", form.output_count - 1, s.opset());
  }
  if (const auto why = word_misfit(to, form.attributes)) s.decline("{} at opset {}", *why, s.opset());
}

void step(Form& form, int64_t at, int64_t next, Sketch& s) {
  const Schema* from = find_schema(form.op, at);
  if (from == find_schema(form.op, next)) return;
  for (const VersionChange& change : changes_of(form.op)) {
    const auto convert = next > at ? change.up : change.down;
    if (convert && change.opset == std::max(at, next)) convert(form, s);
  }
  const Schema* to = find_schema(form.op, next);
  if (!from || !is_in_force(to)) s.decline("opset {} has no {}", s.opset(), form.op);
  carry_over(form, *from, *to, s);
}

Restated take_steps(Sketch& s, int64_t from, int64_t to) {
  const Node& node = s.original;
  Form form{node.op(), s.inputs(), s.attributes, node.outputs().size()};
  const Schema* source = find_schema(form.op, from);
  const Schema* target = find_schema(form.op, to);
  if (source && is_in_force(target)) widen_types(form, *source, *target, s);

  const int64_t newest = newest_opset(form.op.domain).value_or(1);
  const int64_t last = std::clamp<int64_t>(to, 1, newest);
  for (int64_t at = std::clamp<int64_t>(from, 1, newest); at != last;) {
    const int64_t next = at < last ? at + 1 : at - 1;
    step(form, std::exchange(at, next), next, s);
  }
  if (!is_in_force(find_schema(form.op, to))) s.decline("opset {} has no {}", to, form.op);

  const bool lacks_first = find_schema(form.op, to)->min_inputs > 0 && !form.optional_input(0);
  if (lacks_first) s.decline("it needs an input at opset {}", to);

  Node& made = s.node(form.op, Operands(std::from_range, form.inputs), form.attributes, form.output_count);
  for (size_t i = 0; i < std::min(form.output_count, node.outputs().size()); ++i) {
    if (!node.output(i)) made.set_output(i, nullptr);
  }
  Operands outputs(std::from_range, made.outputs());
  for (const auto& [index, draw] : form.epilogues | std::views::reverse) {
    if (s.wants(index)) outputs.at(index) = draw(*outputs.at(index).value);
  }
  const bool same = form.op == node.op() && form.inputs == s.inputs() && form.epilogues.empty() &&
                    form.output_count == node.outputs().size() && same_attributes(form.attributes, s.attributes);
  return {std::move(outputs), !same};
}

}  // namespace

bool keeps_form(const Node& node, int64_t from, int64_t to) {
  const Schema* source = find_schema(node.op(), from);
  const Schema* target = find_schema(node.op(), to);
  if (source == target) return true;
  if (!source || !is_in_force(target)) return false;
  for (const VersionChange& change : changes_of(node.op())) {
    if (change.up && from < change.opset && change.opset <= to) return false;
    if (change.down && to < change.opset && change.opset <= from) return false;
  }
  for (const AttributeSpec& spec : source->attributes) {
    const AttributeSpec* next = target->attribute(spec.name);
    if (next ? has_default(spec) && spec.fallback != next->fallback : node.attributes().has(spec.name)) return false;
  }
  // What is wrong with it at both opsets is for another rule to repair.
  return !form_misfit(*target, node) || form_misfit(*target, node) == form_misfit(*source, node);
}

Restated restate(Sketch& s, int64_t from, int64_t to) {
  // An initializer has neither versions nor limits to its type.
  if (const LiteralRef literal = s.original.is("Constant") ? constant_attribute(s.attributes) : nullptr) {
    return {{literal->sparse ? s.constant(literal->load()) : s.constant(literal)}};
  }
  try {
    return take_steps(s, from, to);
  } catch (const Unsupported& refusal) {
    if (!has_lowering(s.original.op())) throw;
    try {
      return {draw_lowering(s)};
    } catch (const Unsupported& second) {
      s.decline("{}, and {}", refusal.what(), second.what());
    }
  }
}

}  // namespace onnxfix
