#include "report/onnx_text.h"

#include <fmt/ranges.h>

#include <ranges>

#include "ir/cast.h"
#include "report/escape.h"

namespace onnxfix {
namespace {

constexpr size_t most_items = 8;

std::string checksum(std::string_view bytes) {
  return fmt::format("#{:08x}", static_cast<uint32_t>(std::hash<std::string_view>{}(bytes)));
}

std::string string_text(const std::string& text) {
  constexpr size_t longest = 80;
  return fmt::format("{:?}", shortened(text, longest)) + (text.size() > longest ? checksum(text) : "");
}

std::string list_text(const Strings& items) {
  std::string all = fmt::format("{}", fmt::join(items, ", "));
  if (items.size() <= most_items) return all;
  return fmt::format("{}, ... {}", fmt::join(items | std::views::take(3), ", "), checksum(all));
}

std::string elements_text(const Literal& literal) {
  if (literal.defect()) return literal.external ? "in " + string_text(literal.external->location()) : "unreadable";
  try {
    const Tensor tensor = literal.load();
    if (tensor.type() == DataType::string) {
      return list_text(Strings(std::from_range, tensor.values<std::string>() | std::views::transform(string_text)));
    }
    const Bytes bytes = tensor.bytes();
    if (std::cmp_greater(tensor.size(), most_items) || tensor.type() == DataType::complex64 ||
        tensor.type() == DataType::complex128) {
      std::string sums;
      bytes.for_each_chunk([&](size_t, std::string_view chunk) { sums += checksum(chunk); });
      return "... " + checksum(sums);
    }
    return fmt::format("{}", fmt::join(cast(tensor, DataType::string).values<std::string>(), ", "));
  } catch (const Error&) {
    return "unreadable";
  }
}

struct ValueText {
  std::string operator()(std::monostate) const { return "?"; }
  std::string operator()(float number) const { return fmt::format("{:#}", number); }
  std::string operator()(int64_t number) const { return fmt::to_string(number); }
  std::string operator()(const std::string& text) const { return string_text(text); }
  std::string operator()(const Type& type) const { return format_as(type); }
  std::string operator()(const Graph*) const { return "graph"; }
  std::string operator()(const LiteralRef& literal) const {
    return fmt::format("{} {{{}}}", Type::tensor(literal->type, literal->shape()), elements_text(*literal));
  }
  template <class T>
  std::string operator()(const std::vector<T>& items) const {
    return "[" + list_text(Strings(std::from_range, items | std::views::transform(*this))) + "]";
  }
};

std::string attribute_text(const Attribute& attribute) {
  const bool refers = !attribute.reference.empty();
  const bool typed = refers || attribute.declared_kind != kind_of(attribute.value);
  return fmt::format("{}{} = {}", name_text(attribute.name), typed ? fmt::format(": {}", attribute.declared_kind) : "",
                     refers ? "@" + name_text(attribute.reference) : std::visit(ValueText{}, attribute.value));
}

std::string names_text(std::span<Value* const> values) {
  const auto name = [](const Value* value) { return name_text(value ? value->name : ""); };
  return fmt::format("{}", fmt::join(values | std::views::transform(name), ", "));
}

Strings opset_lines(const Opsets& opsets) {
  Strings lines;
  for (const OpsetImport& import : opsets.imports) {
    lines.push_back(fmt::format("opset_import {:?}: {}", import.domain, import.version));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

std::string name_text(std::string_view name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("_./:").contains(letter);
  };
  return !name.empty() && name[0] != ':' && std::ranges::all_of(name, is_plain) ? std::string(name)
                                                                                : fmt::format("{:?}", name);
}

std::string node_text(const Node& node) {
  const Strings attributes(std::from_range, node.attributes() | std::views::transform(attribute_text));
  return fmt::format("{} = {}{} ({})", names_text(node.outputs()), name_text(format_as(node.op())),
                     attributes.empty() ? "" : fmt::format(" <{}>", fmt::join(attributes, ", ")),
                     names_text(node.inputs()));
}

std::string weight_text(const Value& weight) {
  const Literal& literal = *weight.initializer();
  return fmt::format("{}{} = {{{}}}", literal.sparse ? "sparse " : "",
                     declaration_text(weight, Type::tensor(literal.type, literal.shape())), elements_text(literal));
}

std::string declaration_text(const Value& value, const Type& type) {
  return fmt::format("{} {}", type, name_text(value.name));
}

Strings header_lines(const Model& model) {
  Strings lines;
  if (model.ir_version) lines.push_back(fmt::format("ir_version: {}", *model.ir_version));
  if (!model.producer_name.empty()) lines.push_back("producer_name: " + string_text(model.producer_name));
  if (!model.producer_version.empty()) lines.push_back("producer_version: " + string_text(model.producer_version));
  lines.append_range(opset_lines(model.opsets));
  if (!model.extra.empty()) lines.push_back("metadata: " + checksum(model.extra));
  return lines;
}

Strings header_lines(const Function& function) {
  Strings lines{"function " + name_text(format_as(function.name))};
  lines.append_range(opset_lines(function.opsets));
  for (const std::string& parameter : function.parameters) lines.push_back("attribute " + name_text(parameter));
  for (const Attribute& attribute : function.defaults) lines.push_back("attribute " + attribute_text(attribute));
  return lines;
}

Strings interface_lines(const Graph& graph) {
  Strings lines;
  for (const Value* input : graph.inputs()) {
    lines.push_back("input " + declaration_text(*input, input->annotation.value_or(Annotation{}).type));
  }
  for (const auto& [i, output] : std::views::enumerate(graph.outputs())) {
    lines.push_back("output " + declaration_text(*output, graph.output_annotation(i).type));
  }
  return lines;
}

}  // namespace onnxfix
