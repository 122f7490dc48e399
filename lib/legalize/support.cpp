#include "legalize/support.h"

#include <fmt/ranges.h>

#include "rewrite/expansion.h"
#include "schema/function_body.h"

namespace onnxfix {
namespace {

using enum DataType;

DataType innermost_element(const Type& type) { return type.inner ? innermost_element(*type.inner) : type.element; }

bool runs_as_float(const Node& node, Analysis& analysis, const Kernels& kernels, std::vector<Binding> bindings) {
  const auto is_half = [&](const Value* input) { return input && analysis.element(*input) == float16; };
  if (std::ranges::none_of(node.inputs(), is_half)) return false;
  for (Binding& binding : bindings) binding.element = binding.element == float16 ? float32 : binding.element;
  return kernels.has(format_as(node.op()), *node.opset(), bindings);
}

std::optional<std::string> first_missing(const Model& model, const Target& target) {
  Analysis analysis;
  analysis.refresh(model);
  for (const Node* part : nodes_within(model.graph())) {
    if (auto missing = missing_kernel(*part, analysis, target)) return missing;
  }
  return std::nullopt;
}

bool runs_as_body(const Node& node, Analysis& analysis, const Target& target) {
  const Schema* schema = find_schema(node);
  if (!schema || !schema->standard || !has_function_body(*schema)) return false;
  const auto is_unknown = [&](const Value* input) { return input && !analysis.type(*input).is_complete(); };
  if (!node.subgraphs().empty() || std::ranges::any_of(node.inputs(), is_unknown)) return true;
  const auto body = expansion(node, analysis);
  return body && !first_missing(*body, target);
}

}  // namespace

std::vector<Binding> bindings_of(const Node& node, Analysis& analysis) {
  return bindings_of(node, find_schema(node), analysis);
}

std::vector<Binding> bindings_of(const Node& node, const Schema* schema, Analysis& analysis) {
  std::vector<Binding> bindings;
  if (!schema) return bindings;
  const auto bind = [&](const Parameter* parameter, const Value* value) {
    if (!parameter || !value) return;
    const Binding binding{parameter->type_variable, innermost_element(analysis.type(*value))};
    if (is_known(binding.element) && !std::ranges::contains(bindings, binding)) bindings.push_back(binding);
  };
  for (size_t i = 0; i < node.inputs().size(); ++i) bind(schema->input(i), node.input(i));
  for (size_t i = 0; i < node.outputs().size(); ++i) bind(schema->output(i), node.output(i));
  return bindings;
}

std::optional<std::string> missing_kernel(const Node& node, Analysis& analysis, const Target& target) {
  if (!target.kernels) return std::nullopt;
  if (node.graph().model().find_function(node.op())) {
    const auto body = expansion(node, analysis);
    return body ? first_missing(*body, target) : std::nullopt;
  }
  const auto opset = node.opset();
  if (!opset || !target.kernels->knows_domain(canonical_domain(node.op().domain))) return std::nullopt;
  const std::string op = format_as(node.op());
  const std::vector<Binding> bindings = bindings_of(node, analysis);
  if (target.kernels->has(op, *opset, bindings)) return std::nullopt;
  if (target.float16_runs_as_float && runs_as_float(node, analysis, *target.kernels, bindings)) return std::nullopt;
  if (target.expands_function_bodies && runs_as_body(node, analysis, target)) return std::nullopt;

  if (!target.kernels->has(op, *opset)) return fmt::format("{} at opset {}", op, *opset);
  std::vector<DataType> culprits;
  for (const Binding& binding : bindings) {
    const bool is_new = !std::ranges::contains(culprits, binding.element);
    if (is_new && !target.kernels->has(op, *opset, std::span(&binding, 1))) culprits.push_back(binding.element);
  }
  if (culprits.empty()) std::ranges::transform(bindings, std::back_inserter(culprits), &Binding::element);
  return fmt::format("{} on {}", op, fmt::join(culprits, ", "));
}

std::optional<std::string> kernel_gap(const Node& node, Rewriter& rewriter) {
  if (node.graph().function()) return std::nullopt;
  const Target& target = rewriter.target;
  auto missing = missing_kernel(node, rewriter.analysis, target);
  if (!missing || rewriter.has_open_error(node) || rewriter.analysis.conflict(node)) return std::nullopt;
  const std::string_view domain = canonical_domain(node.op().domain);
  const auto range = target.opset_range(domain);
  if (range && !range->contains(node.opset().value_or(0))) return std::nullopt;
  const Schema* schema = find_schema(node);
  const bool is_no_op = newest_opset(domain) && (!schema || schema->deprecated);
  return is_no_op && !rewriter.model.find_function(node.op()) ? std::nullopt : missing;
}

}  // namespace onnxfix
