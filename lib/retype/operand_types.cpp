#include "retype/operand_types.h"

#include "ir/cast.h"

namespace onnxfix {
namespace {

using enum DataType;

bool binds(const Schema& schema, const Parameter& input, size_t output) {
  return input.homogeneous && schema.output(output) && schema.output(output)->type_variable == input.type_variable;
}

using Need = std::function<std::optional<DataType>(const Use&)>;

/// The first need that a use of the value has, or of a result that has the value's type and that `follows` lets pass.
std::optional<DataType> nearest_need(const Value& value, const Need& need,
                                     const std::function<bool(const Use&)>& follows) {
  constexpr size_t most_visited = 64;
  std::vector<const Value*> queue{&value};
  for (size_t next = 0; next < std::min(queue.size(), most_visited); ++next) {
    for (const Use& use : queue[next]->uses()) {
      if (const auto needed = need(use)) return needed;
      const Schema* schema = use.is_graph_output() ? nullptr : find_schema(*use.node);
      const bool hands_on = schema && schema->input(use.index) && binds(*schema, *schema->input(use.index), 0);
      if (hands_on && use.node->output() && follows(use)) queue.push_back(use.node->output());
    }
  }
  return std::nullopt;
}

}  // namespace

bool OperandGroup::is_allowed() const {
  return std::ranges::all_of(types, [&](DataType type) { return parameter->allows(type); });
}

std::optional<DataType> OperandGroup::fixed_type() const {
  const size_t count = parameter->allowed_types.size();
  if (count == 2 && parameter->allows(int32) && parameter->allows(int64)) return int64;
  for (const DataType type : {int64, int32, float32, boolean}) {
    if (count == 1 && parameter->allows(type)) return type;
  }
  return std::nullopt;
}

std::vector<OperandGroup> faulty_groups(const Node& node, Analysis& analysis) {
  const Schema* schema = analysis.conflict(node) ? find_schema(node) : nullptr;
  if (!schema || schema->deprecated || schema->misfit(node)) return {};
  // Such codes have been quantized already. No cast makes it right to do that again.
  if (node.is("QuantizeLinear") && node.input(0) && is_integer(analysis.element(*node.input(0))) &&
      bit_width(analysis.element(*node.input(0))) <= 8)
    return {};
  std::vector<OperandGroup> groups;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!node.input(i)) continue;
    const Parameter& parameter = *schema->input(i);
    auto group = std::ranges::find_if(groups, [&](const OperandGroup& other) {
      return parameter.homogeneous && other.parameter->type_variable == parameter.type_variable;
    });
    if (group == groups.end()) group = groups.insert(group, {&parameter, {}, {}, binds(*schema, parameter, 0)});
    const Type& type = analysis.type(*node.input(i));
    group->inputs.push_back(i);
    group->types.push_back(type.is_tensor() ? type.element : undefined);
  }
  std::erase_if(groups, [](const OperandGroup& group) {
    return group.has(undefined) || group.has(string) || (group.is_allowed() && !group.is_mixed());
  });
  return groups;
}

std::optional<DataType> needed_type(const Use& use, Analysis& analysis) {
  const Node& reader = *use.node;
  if (use.is_graph_output()) {
    const Type& declared = reader.graph().output_annotation(use.index).type;
    return declared.is_tensor() && is_known(declared.element) ? std::optional(declared.element) : std::nullopt;
  }
  const Schema* schema = find_schema(reader);
  const Parameter* parameter = schema ? schema->input(use.index) : nullptr;
  if (!parameter || !parameter->homogeneous) return std::nullopt;
  if (const auto fixed = OperandGroup{parameter, {}, {}}.fixed_type()) return fixed;
  // Of a long list of operands a few tell enough.
  for (size_t i = 0; i < std::min<size_t>(reader.inputs().size(), 8); ++i) {
    const Value* other = reader.input(i);
    if (!other || other == reader.input(use.index) || !schema->input(i)) continue;
    const DataType type = analysis.element(*other);
    if (schema->input(i)->type_variable == parameter->type_variable && is_known(type)) return type;
  }
  return std::nullopt;
}

std::optional<DataType> expected_type(const Value& value, Analysis& analysis) {
  return nearest_need(
      value, [&](const Use& use) { return needed_type(use, analysis); }, [](const Use&) { return true; });
}

std::optional<DataType> declared_element(const Value& value, DataType own, Analysis& analysis) {
  const auto declaration = [](const Use& use) {
    const Type declared = declared_type(*use.node->input(use.index));
    return declared.is_tensor() && is_known(declared.element) ? std::optional(declared.element) : std::nullopt;
  };
  const auto keeps_type = [&](const Use& use) {
    const bool is_computed = std::ranges::all_of(
        use.node->inputs(), [&](const Value* other) { return !other || !analysis.facts(*other).constant; });
    return !is_computed || needed_type(use, analysis).value_or(own) == own;
  };
  return nearest_need(value, declaration, keeps_type);
}

std::optional<DataType> promote(DataType a, DataType b) {
  if (holds_all(a, b) || (is_float(a) && is_integer(b))) return a;
  if (holds_all(b, a) || (is_float(b) && is_integer(a))) return b;
  for (const DataType common : {int16, int32, int64, float32}) {
    if (holds_all(common, a) && holds_all(common, b)) return common;
  }
  return std::nullopt;
}

void cast_use(const Use& use, DataType type, Rewriter& rewriter) {
  Value& value = *use.node->input(use.index);
  Graph& graph = use.node->graph();
  Emitter emit = use.is_graph_output() ? rewriter.at_end(graph) : rewriter.before(*use.node);
  const auto constant = use.is_graph_output() ? std::nullopt : rewriter.analysis.constant(value);
  if (rewriter.analysis.element(value) == type) return;
  Value& result = constant ? emit.constant(cast(*constant, type)) : emit.cast(value, type);
  use.node->set_input(use.index, &result);
  if (use.is_graph_output() && graph.output_annotation(use.index).type.is_tensor()) {
    graph.output_annotation(use.index).type.element = type;
  }
}

void cast_group(Node& node, const OperandGroup& group, DataType type, Rewriter& rewriter) {
  for (const size_t index : group.inputs) cast_use({&node, index}, type, rewriter);
}

}  // namespace onnxfix
