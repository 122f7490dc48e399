// The last word on nodes that no rule has repaired. It first looks at each node's form, and then at the types and
// shapes that reach it. A node downstream of an open error is passed over, since its trouble may only follow from that
// one.

#include <fmt/ranges.h>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using Problem = std::optional<std::string>;

/// What is wrong whatever the node is given.
Problem form_problem(const Node& node) {
  for (const Attribute& attribute : node.attributes()) {
    if (attribute.reference.empty() || node.graph().function()) continue;
    return fmt::format("its attribute '{}' refers to @{}, but it is in no function", attribute.name,
                       attribute.reference);
  }
  if (const Function* called = node.graph().model().find_function(node.op())) {
    const size_t results = called->body->outputs().size();
    if (node.outputs().size() > results)
      return fmt::format("the function gives {} outputs, not {}", results, node.outputs().size());
  }
  const Schema* schema = find_schema(node);
  return schema && !schema->deprecated ? schema->misfit(node) : std::nullopt;
}

Problem type_problem(const Node& node, Analysis& analysis) {
  const Schema* schema = find_schema(node);
  if (!schema || schema->deprecated) return std::nullopt;
  std::vector<const Facts*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &analysis.facts(*input) : nullptr);
  return type_misfit(*schema, inputs, {});
}

/// What the checker passes, and then fails on every run.
Problem run_time_problem(const Node& node, Analysis& analysis) {
  if (node.is("Reshape") && find_schema(node)) {
    const auto from = analysis.type(*node.input(0)).static_shape();
    const auto to = analysis.type(*node.output()).static_shape();
    if (!from || !to || element_count(*from) == element_count(*to)) return std::nullopt;
    return fmt::format("{} elements don't fill the shape {}", element_count(*from), to_string(*to));
  }
  if (node.is("Gather") && find_schema(node)) {
    const auto size = analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
    for (const int64_t index : size ? analysis.ints(node.input(1)).value_or(Ints{}) : Ints{}) {
      if (index < -*size || index >= *size) return fmt::format("the index {} is outside an axis of {}", index, *size);
    }
  }
  return std::nullopt;
}

/// Where a value got its shape: past all the nodes that only hand it on.
std::string shape_origin(const Value& value, Analysis& analysis) {
  const std::optional<Dims> dims = analysis.type(value).dims;
  const Value* source = &value;
  for (int steps = 0; steps < 1000 && source->producer(); ++steps) {
    const auto inputs = source->producer()->inputs();
    const auto same =
        std::ranges::find_if(inputs, [&](const Value* input) { return input && analysis.type(*input).dims == dims; });
    if (same == inputs.end()) break;
    source = *same;
  }
  if (source->producer()) return fmt::format("'{}' has its shape from {}", value.name, label(*source->producer()));
  const std::string_view role = source->initializer() ? "weight" : "input";
  if (source == &value) return fmt::format("'{}' is {} {}", value.name, source->initializer() ? "a" : "an", role);
  return fmt::format("'{}' has its shape from the {} '{}'", value.name, role, source->name);
}

void report(const Node& node, const std::string& problem, bool about_shapes, Rewriter& rewriter) {
  Strings operands;
  Strings origins;
  for (const Value* input : node.inputs()) {
    const Type type = input ? rewriter.analysis.type(*input) : Type{};
    operands.push_back(!input ? "none" : type.is_complete() ? fmt::format("{} {}", type, input->name) : input->name);
    if (about_shapes && type.dims && origins.size() < 4) origins.push_back(shape_origin(*input, rewriter.analysis));
  }
  origins.emplace_back(origins.empty() ? "no rule repairs this; export the model again, or correct the node"
                                       : "correct the one that is wrong, or export the model again");
  rewriter.report(node, "{}({}): {}", node.op(), fmt::join(operands, ", "), problem)
      .help("{}", fmt::join(origins, "; "));
}

void diagnose_nodes(Model& model, Rewriter& rewriter) {
  const std::vector<Graph*> graphs = all_graphs(model);
  std::unordered_set<const Node*> malformed;
  std::unordered_set<const Function*> malformed_functions;
  for (const Graph* graph : graphs) {
    for (const Node& node : graph->nodes()) {
      const Problem problem = form_problem(node);
      if (!problem) continue;
      malformed.insert(&node);
      if (graph->function()) malformed_functions.insert(graph->function());
      if (!rewriter.has_open_error(node)) report(node, *problem, false, rewriter);
    }
  }
  const auto is_suspect = [&](const Value* input) { return input && rewriter.follows_open_error(*input); };
  // The types in a function vary by call, so each call answers for them.
  for (const Graph* graph : graphs_within(model.graph())) {
    for (const Node& node : graph->nodes()) {
      if (malformed.contains(&node) || rewriter.has_open_error(node) || std::ranges::any_of(node.inputs(), is_suspect))
        continue;
      Problem problem = rewriter.analysis.conflict(node);
      const bool about_types = problem && type_problem(node, rewriter.analysis);
      // Shapes may conflict in a branch that they never take. The gate judges those.
      if (!about_types && !graph->is_main()) continue;
      if (problem && malformed_functions.contains(model.find_function(node.op()))) continue;
      if (!problem) problem = run_time_problem(node, rewriter.analysis);
      if (problem) report(node, *problem, !about_types, rewriter);
    }
  }
}

}  // namespace

extern const Rule invalid_node{
    .name = "invalid-node",
    .summary = "A node's form, types or shapes are wrong in a way that no rule repairs.",
    .symptom =
        "[ShapeInferenceError] Incompatible dimensions\n"
        "Required attribute 'axis' is missing.\n"
        "indices element out of data bounds, idx=7 must be within the inclusive range [-4,3]",
    .remedy = "None. The finding shows the node with its inputs, and where their shapes come from.",
    .phase = Phase::diagnosis,
    .safety = Safety::none,
    .on_model = diagnose_nodes};

}  // namespace onnxfix
