#include "type_fixes.h"

#include "legalize/opset_change.h"
#include "retype/retyping.h"

namespace onnxfix {
namespace {

bool takes_types_of(const Schema& schema, const Node& node, Analysis& analysis) {
  std::vector<const Facts*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &analysis.facts(*input) : nullptr);
  std::vector<Type> outputs;
  for (const Value* output : node.outputs()) outputs.push_back(output ? analysis.type(*output) : Type{});
  return !schema.deprecated && !type_misfit(schema, inputs, outputs);
}

}  // namespace

bool compute_in_wider_type(Node& node, const OperandGroup& group, std::span<const DataType> types, Rewriter& rewriter) {
  const DataType narrow = group.types.front();
  const auto wide = std::ranges::find_if(
      types, [&](DataType type) { return holds_all(type, narrow) && group.parameter->allows(type); });
  const Schema* cast_schema = find_schema("Cast", node.graph().opset().value_or(0));
  if (wide == types.end() || !cast_schema || !cast_schema->inputs[0].allows(narrow)) return false;
  // Floats needn't be rounded between two such nodes. Integers must wrap.
  std::vector<Node*> chosen;
  for (const size_t index : group.inputs) {
    Node* source = node.input(index)->producer();
    if (is_float(narrow) && source && source->is("Cast") && !std::ranges::contains(chosen, source))
      chosen.push_back(source);
  }
  chosen.push_back(&node);
  Retyping retyping(rewriter, narrow, *wide, chosen);
  if (!std::ranges::contains(retyping.nodes(), &node)) return false;
  rewriter.report(node, "{} doesn't take {} at opset {}; it is computed in {}", node.op(), narrow, *node.opset(), *wide)
      .meaning(Meaning::converted)
      .fix([&] { retyping.apply(); });
  return true;
}

bool upgrade_for_types(Node& node, DataType culprit, Rewriter& rewriter) {
  const int64_t opset = node.opset().value_or(0);
  for (const Schema& later : schema_versions(node.op())) {
    if (later.since <= opset || !takes_types_of(later, node, rewriter.analysis)) continue;
    const std::string domain(canonical_domain(node.op().domain));
    Report report = rewriter.report(node, "{} takes {} only from opset {}, and the model has {}", node.op(), culprit,
                                    later.since, opset);
    if (domain.empty() && rewriter.conversions.opset.value_or(later.since) < later.since) {
      report.help("ask for --opset {} or later", later.since);
    } else if (const auto obstacles = opset_obstacles(rewriter, later.since, domain); !obstacles.empty()) {
      report.help("{} can't go to that opset: {}", location(*obstacles[0].node), obstacles[0].reason);
    } else {
      report.meaning(Meaning::preserved).fix([&] { change_opset(rewriter, later.since, domain); });
    }
    return true;
  }
  return false;
}

void cast_result_back(Node& node, DataType type, Rewriter& rewriter) {
  if (Value* result = node.output()) rewriter.replace(*result, rewriter.after(*result).cast(*result, type));
}

bool holds_upstream(const Value& value, const std::function<bool(const Value&)>& holds,
                    const std::function<bool(const Node&)>& passes) {
  constexpr size_t most_visited = 256;
  std::vector<const Value*> queue{&value};
  for (size_t next = 0; next < queue.size(); ++next) {
    if (holds(*queue[next])) continue;
    const Node* node = queue[next]->producer();
    if (!node || !passes(*node) || queue.size() > most_visited) return false;
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      const Value* input = node->input(i);
      if (input && traits_of(*node).role(i) == Role::data && !std::ranges::contains(queue, input))
        queue.push_back(input);
    }
  }
  return true;
}

}  // namespace onnxfix
