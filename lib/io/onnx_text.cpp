#include "io/onnx_text.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"
#include "base/utf8.h"
#include "io/element_text.h"
#include "io/fields.h"
#include "io/wire.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

std::string comma_separated(const Strings& items) { return fmt::to_string(fmt::join(items, ", ")); }

/// Each item on an indented line of its own, between the brackets. Nothing if there are none.
std::string angle_block(const Strings& items) {
  return items.empty() ? "" : fmt::format("<\n  {}\n>\n", fmt::join(items, ",\n  "));
}

/// The parser would take a name such as "float" or "seq" for the start of a type.
bool is_type_keyword(std::string_view word) {
  return parse_data_type(word) || word == "seq" || word == "map" || word == "optional" || word == "sparse_tensor";
}

size_t nesting_depth(const Graph& graph) { return graph.parent() ? nesting_depth(*graph.parent()) + 1 : 0; }

}  // namespace

std::string TextPrinter::name(std::string_view text) const {
  // Reports leave the slashes and dots of exporters' names unquoted, which the parser doesn't take.
  const std::string_view marks = brief_ ? "_./:" : "_";
  const auto is_plain = [&](unsigned char letter) { return std::isalnum(letter) || marks.contains(letter); };
  if (text.empty() || !std::ranges::all_of(text, is_plain) || text[0] == ':') {
    return brief_ ? fmt::format("{:?}", text) : string(std::string(text));
  }
  const bool would_confuse_parser = std::isdigit(text[0]) || is_type_keyword(text);
  return !brief_ && would_confuse_parser ? string(std::string(text)) : std::string(text);
}

std::string TextPrinter::string(const std::string& text) const {
  // The parser knows no escapes but these two, and takes all other bytes as they are.
  if (!brief_) return '"' + substitute(text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
  constexpr size_t longest = 80;
  return fmt::format("{:?}", shortened(text, longest)) + (text.size() > longest ? checksum_text(text) : "");
}

std::string TextPrinter::type(const Type& type) const {
  if (brief_) return format_as(type);
  Type spelled = type;
  for (Dim& dim : spelled.dims ? std::span(*spelled.dims) : std::span<Dim>{}) {
    if (!dim.symbol.empty()) dim.symbol = name(dim.symbol);
  }
  if (!type.inner) return format_as(spelled);
  const std::string inner = this->type(*type.inner);
  if (type.kind == Type::Kind::map) return fmt::format("map({}, {})", type.element, inner);
  return fmt::format("{}({})", type.kind == Type::Kind::sequence ? "seq" : "optional", inner);
}

std::string TextPrinter::list(const Strings& items) const {
  std::string all = comma_separated(items);
  if (!brief_ || items.size() <= most_brief_elements) return all;
  return fmt::format("{}, ... {}", fmt::join(items | std::views::take(3), ", "), checksum_text(all));
}

std::string TextPrinter::names(std::span<Value* const> values) const {
  Strings all;
  for (const Value* value : values) all.push_back(name(value ? value->name : ""));
  return comma_separated(all);
}

std::string TextPrinter::elements(const Literal& literal) const {
  if (literal.external && !brief_) {
    Strings entries;
    for (const auto& [key, entry] : literal.external->entries) entries.push_back(string(key) + ": " + string(entry));
    return "[" + comma_separated(entries) + "]";
  }
  if (literal.defect()) return literal.external ? "{in " + string(literal.external->location()) + "}" : "{unreadable}";
  if (literal.type != DataType::string) return "{" + (brief_ ? brief_numbers(literal) : exact_numbers(literal)) + "}";
  Strings items;
  for (const std::string& item : literal.strings) items.push_back(string(item));
  return "{" + list(items) + "}";
}

std::string TextPrinter::value(const AttributeValue& value) const {
  const auto print = [&]<class T>(const T& content) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "?";
    } else if constexpr (std::is_same_v<T, float>) {
      return brief_ ? fmt::format("{:#}", content) : exact_float(content);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return fmt::to_string(content);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return string(content);
    } else if constexpr (std::is_same_v<T, Type>) {
      return type(content);
    } else if constexpr (std::is_same_v<T, Graph*>) {
      return brief_ ? "graph" : graph(*content);
    } else if constexpr (std::is_same_v<T, LiteralRef>) {
      const Type shape = Type::tensor(content->type, content->shape());
      const bool is_named = !brief_ && (!content->name.empty() || content->external);
      return (is_named ? declaration(content->name, shape) + " = " : type(shape) + " ") + elements(*content);
    } else {
      Strings items;
      for (const auto& item : content) items.push_back(this->value(item));
      return "[" + list(items) + "]";
    }
  };
  return std::visit(print, value);
}

std::string TextPrinter::attribute(const Attribute& attribute) const {
  const bool refers = !attribute.reference.empty();
  const bool shows_kind = !brief_ || refers || attribute.declared_kind != kind_of(attribute.value);
  return fmt::format("{}{} = {}", name(attribute.name), shows_kind ? fmt::format(": {}", attribute.declared_kind) : "",
                     refers ? "@" + name(attribute.reference) : value(attribute.value));
}

std::string TextPrinter::node(const Node& node) const {
  Strings attributes;
  for (const Attribute& one : node.attributes()) attributes.push_back(attribute(one));
  const OpName& op = node.op();
  std::string op_text = brief_ ? name(format_as(op)) : op.domain + (op.domain.empty() ? "" : ".") + op.type;
  if (!brief_ && !op.overload.empty()) op_text += ":" + op.overload;
  if (!attributes.empty()) op_text += " <" + comma_separated(attributes) + ">";
  const std::string label = brief_ || node.name.empty() ? "" : "[" + name(node.name) + "] ";
  return fmt::format("{}{} = {} ({})", label, names(node.outputs()), op_text, names(node.inputs()));
}

std::string TextPrinter::declaration(std::string_view value_name, const Type& type) const {
  if (!brief_ && type.kind == Type::Kind::unknown) return name(value_name);
  return this->type(type) + " " + name(value_name);
}

std::string TextPrinter::weight(const Value& weight) const {
  const Literal& literal = *weight.initializer();
  return fmt::format("{}{} = {}", brief_ && literal.sparse ? "sparse " : "",
                     declaration(weight.name, Type::tensor(literal.type, literal.shape())), elements(literal));
}

/// The weights, and the annotations that the graph's signature doesn't show.
std::string TextPrinter::inner_values(const Graph& graph) const {
  Strings items;
  for (const Value* value : graph.initializers()) items.push_back(weight(*value));
  const bool has_typed_inputs = graph.owner() || graph.is_main();
  for (const Value* value : defined_values(graph)) {
    if (!value->annotation || (value->is_input() && has_typed_inputs)) continue;
    items.push_back(declaration(value->name, value->annotation->type));
  }
  for (const auto& [stray, annotation] : graph.stray_annotations) items.push_back(declaration(stray, annotation.type));
  return angle_block(items);
}

std::string TextPrinter::body(const Graph& graph) const {
  const std::string margin(2 * nesting_depth(graph), ' ');
  std::string text = inner_values(graph) + margin + "{\n";
  for (const Node& one : graph.nodes()) text += margin + "  " + node(one) + "\n";
  return text + margin + "}";
}

std::string TextPrinter::graph(const Graph& graph) const {
  Strings inputs;
  for (const Value* input : graph.inputs()) {
    inputs.push_back(declaration(input->name, input->annotation.value_or(Annotation{}).type));
  }
  Strings outputs;
  for (const auto [index, output] : std::views::enumerate(graph.outputs())) {
    outputs.push_back(declaration(output->name, graph.output_annotation(index).type));
  }
  return fmt::format("{} ({}) => ({})\n", name(graph.name), comma_separated(inputs), comma_separated(outputs)) +
         body(graph);
}

std::string TextPrinter::opset_import(const Opsets& opsets) const {
  Strings entries;
  for (const OpsetImport& one : opsets.imports)
    entries.push_back(fmt::format("{}: {}", string(one.domain), one.version));
  return "opset_import: [" + comma_separated(entries) + "]";
}

std::string TextPrinter::function(const Function& function) const {
  Strings header{"domain: " + string(function.name.domain), opset_import(function.opsets)};
  if (!function.name.overload.empty()) header.push_back("overload: " + string(function.name.overload));
  const std::string doc = wire::Message(Bytes(function.extra)).string(field::function::doc_string);
  if (!doc.empty()) header.push_back("doc_string: " + string(doc));

  Strings parameters;
  for (const std::string& parameter : function.parameters) parameters.push_back(name(parameter));
  for (const Attribute& fallback : function.defaults) parameters.push_back(attribute(fallback));
  return fmt::format("{}{}{} ({}) => ({})\n{}", angle_block(header), name(function.name.type),
                     parameters.empty() ? "" : " <" + comma_separated(parameters) + ">", names(function.body->inputs()),
                     names(function.body->outputs()), body(*function.body));
}

std::string TextPrinter::model(const Model& model) const {
  Strings header;
  const auto add_string = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) header.push_back(fmt::format("{}: {}", key, string(text)));
  };
  const auto add_number = [&](std::string_view key, std::optional<int64_t> number) {
    if (number) header.push_back(fmt::format("{}: {}", key, *number));
  };
  wire::Message extra{Bytes(model.extra)};
  add_number("ir_version", model.ir_version);
  header.push_back(opset_import(model.opsets));
  add_string("producer_name", model.producer_name);
  add_string("producer_version", model.producer_version);
  add_string("domain", extra.string(field::model::domain));
  add_number("model_version", extra.integer(field::model::model_version));
  add_string("doc_string", extra.string(field::model::doc_string));
  Strings metadata;
  extra.for_each(field::model::metadata_props, [&](wire::Message& entry) {
    metadata.push_back(string(entry.string(field::entry::key)) + ": " + string(entry.string(field::entry::value)));
  });
  if (!metadata.empty()) header.push_back("metadata_props: [" + comma_separated(metadata) + "]");

  std::string text = angle_block(header) + graph(model.graph()) + "\n";
  for (const Function* one : model.functions()) text += function(*one) + "\n";
  return text;
}

}  // namespace onnxfix
