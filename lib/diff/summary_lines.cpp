#include "diff/summary_lines.h"

#include <ranges>

#include "io/element_text.h"
#include "io/onnx_text.h"

namespace onnxfix {
namespace {

Strings opset_lines(const Opsets& opsets) {
  Strings lines;
  for (const OpsetImport& import : opsets.imports) {
    lines.push_back(fmt::format("opset_import {:?}: {}", import.domain, import.version));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

Strings header_lines(const Model& model) {
  Strings lines;
  if (model.ir_version) lines.push_back(fmt::format("ir_version: {}", *model.ir_version));
  if (!model.producer_name.empty()) lines.push_back("producer_name: " + brief_text.string(model.producer_name));
  if (!model.producer_version.empty()) {
    lines.push_back("producer_version: " + brief_text.string(model.producer_version));
  }
  lines.append_range(opset_lines(model.opsets));
  if (!model.extra.empty()) lines.push_back("metadata: " + checksum_text(model.extra));
  return lines;
}

Strings header_lines(const Function& function) {
  Strings lines{"function " + brief_text.name(format_as(function.name))};
  lines.append_range(opset_lines(function.opsets));
  for (const std::string& parameter : function.parameters) lines.push_back("attribute " + brief_text.name(parameter));
  for (const Attribute& attribute : function.defaults) lines.push_back("attribute " + brief_text.attribute(attribute));
  return lines;
}

Strings interface_lines(const Graph& graph) {
  Strings lines;
  for (const Value* input : graph.inputs()) {
    lines.push_back("input " + brief_text.declaration(input->name, input->annotation.value_or(Annotation{}).type));
  }
  for (const auto& [i, output] : std::views::enumerate(graph.outputs())) {
    lines.push_back("output " + brief_text.declaration(output->name, graph.output_annotation(i).type));
  }
  return lines;
}

}  // namespace onnxfix
