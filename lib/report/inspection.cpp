#include "report/inspection.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "base/text.h"
#include "diff/summary_lines.h"
#include "io/onnx_text.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// The label stands beside the first line.
std::string section(std::string_view label, const Strings& lines, size_t most = 8) {
  std::string text;
  for (const std::string& line : lines | std::views::take(most)) {
    text += fmt::format("{:<10}{}\n", std::exchange(label, ""), printable(line));
  }
  return lines.size() > most ? text + fmt::format("{:<10}and {} more\n", "", lines.size() - most) : text;
}

/// "Conv 53, Relu 49", most frequent first, wrapped.
Strings op_counts(const std::map<std::string, size_t>& counts) {
  constexpr size_t width = 88;
  std::vector<std::pair<std::string, size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second; });
  Strings lines;
  for (const auto& [op, count] : sorted) {
    const std::string item = fmt::format("{} {}", brief_text.name(op), count);
    if (!lines.empty()) lines.back() += ",";
    if (lines.empty() || lines.back().size() + item.size() > width) {
      lines.push_back(item);
    } else {
      lines.back() += " " + item;
    }
  }
  return lines;
}

Strings weight_sizes(const Model& model) {
  struct Total {
    size_t tensors = 0;
    size_t bytes = 0;
  };
  std::map<std::string, Total> totals;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    Total& total = totals[fmt::format("{}{}", literal.type, literal.external ? ", external" : "")];
    ++total.tensors;
    total.bytes += literal.stored_size();
  });
  Strings lines;
  for (const auto& [kind, total] : totals) {
    lines.push_back(fmt::format("{}: {} in {}", kind, format_size(total.bytes), counted(total.tensors, "tensor")));
  }
  return lines;
}

}  // namespace

std::string inspection(const Model& model, const std::optional<std::string>& oldest_onnxruntime) {
  const Graph& main = model.graph();
  Strings opsets;
  for (const OpsetImport& import : model.opsets.imports) {
    opsets.push_back(fmt::format("{} {}", import.domain.empty() ? "ai.onnx" : import.domain, import.version));
  }
  if (model.ir_version) opsets.push_back(fmt::format("IR {}", *model.ir_version));
  Strings inputs;
  for (const Value* input : required_inputs(main)) {
    inputs.push_back(brief_text.declaration(input->name, input->annotation.value_or(Annotation{}).type));
  }
  Strings outputs;
  for (const auto& [i, output] : std::views::enumerate(main.outputs())) {
    outputs.push_back(brief_text.declaration(output->name, main.output_annotation(i).type));
  }
  std::map<std::string, size_t> counts;
  size_t nodes = 0;
  const std::vector<Graph*> graphs = all_graphs(model);
  for (const Graph* graph : graphs) {
    nodes += graph->node_count();
    for (const Node& node : graph->nodes()) ++counts[format_as(node.op())];
  }
  const size_t functions = model.functions().size();
  std::string size = counted(nodes, "node");
  if (graphs.size() > functions + 1) size += ", " + counted(graphs.size() - functions - 1, "subgraph");
  if (functions > 0) size += ", " + counted(functions, "function");

  std::string text;
  if (!model.producer_name.empty()) text += section("producer", {model.producer_name + " " + model.producer_version});
  text += section("opsets", {fmt::format("{}", fmt::join(opsets, ", "))});
  text += section("runtime", {oldest_onnxruntime ? fmt::format("onnxruntime {} or later", *oldest_onnxruntime)
                                                 : "no known onnxruntime has all its opsets and kernels"});
  return text + section("inputs", inputs) + section("outputs", outputs) + section("graph", {size}) +
         section("ops", op_counts(counts)) + section("weights", weight_sizes(model));
}

std::string listing(const Model& model) {
  std::string text;
  for (const Graph* graph : all_graphs(model)) {
    Strings lines = graph->is_main() ? header_lines(model)
                    : graph->owner() ? Strings{}
                                     : header_lines(*graph->function());
    lines.append_range(interface_lines(*graph));
    for (const Value* weight : graph->initializers()) lines.push_back(brief_text.weight(*weight));
    for (const Node& node : graph->nodes()) lines.push_back(brief_text.node(node));
    text += fmt::format("\ngraph {}\n", printable(location(*graph)));
    for (const std::string& line : lines) text += fmt::format("  {}\n", printable(line));
  }
  return text;
}

}  // namespace onnxfix
