#include "io/decode.h"

#include <array>

#include "io/fields.h"
#include "io/limits.h"
#include "io/name_scope.h"

namespace onnxfix {
namespace {

using wire::Message;

DataType decode_data_type(Message& message, int number) {
  return static_cast<DataType>(message.integer(number).value_or(0));
}

template <class Decode>
auto decode_all(Message& message, int number, Decode decode) {
  std::vector<decltype(decode(message))> items;
  message.for_each(number, [&](Message& item) { items.push_back(decode(item)); });
  return items;
}

Dim decode_dim(Message& message) {
  Dim dim;
  dim.size = message.integer(field::dim::value);
  dim.symbol = message.string(field::dim::param);
  dim.extra = message.rest();
  return dim;
}

Shape decode_shape(Message& message, int number) {
  // They are counted before they are unpacked. Each ends in the one byte of it that is below 128.
  const Bytes packed = message.packed(number, wire::Kind::varint).value_or(Bytes{});
  require_bounded_rank(
      static_cast<size_t>(std::ranges::count_if(packed.view(), [](uint8_t byte) { return byte < 128; })));
  return message.integers(number);
}

LiteralRef decode_dense(Message& message) { return std::make_shared<Literal>(decode_tensor(message)); }

LiteralRef decode_sparse(Message& message) {
  auto values = message.message(field::sparse::values);
  auto indices = message.message(field::sparse::indices);
  Literal literal = values ? decode_tensor(*values) : Literal{};
  literal.sparse = {indices ? decode_dense(*indices) : nullptr, decode_shape(message, field::sparse::dims),
                    message.rest()};
  return std::make_shared<Literal>(std::move(literal));
}

std::pair<std::string, Annotation> decode_value_info(Message& message) {
  auto type = message.message(field::value_info::type);
  return {message.string(field::value_info::name), {type ? decode_type(*type) : Type{}, message.rest()}};
}

Opsets decode_opsets(Message& message, int number) {
  return {decode_all(message, number, [](Message& entry) {
    return OpsetImport{entry.string(field::opset::domain), entry.integer(field::opset::version).value_or(0),
                       entry.rest()};
  })};
}

void decode_graph(Message& message, NameScope& scope);

Graph* decode_subgraph(Message& message, NameScope& outer) {
  NameScope scope(outer.graph().model().new_graph(), &outer);
  decode_graph(message, scope);
  return &scope.graph();
}

/// The field that holds each AttributeKind.
constexpr auto attribute_fields = [] {
  using namespace field::attribute;
  return std::to_array<int>(
      {0, f, i, s, t, g, floats, ints, strings, tensors, graphs, sparse_tensor, sparse_tensors, tp, type_protos});
}();

/// The declared kind if its field is there, and otherwise that of the first field that is.
AttributeKind stored_kind(const Message& message, AttributeKind declared) {
  const auto index = static_cast<size_t>(declared);
  if (index < attribute_fields.size() && message.has(attribute_fields[index])) return declared;
  const auto* present = std::ranges::find_if(attribute_fields, [&](int number) { return message.has(number); });
  if (present != attribute_fields.end()) return static_cast<AttributeKind>(present - attribute_fields.begin());
  return index < attribute_fields.size() ? declared : AttributeKind::undefined;
}

AttributeValue decode_attribute_value(Message& message, AttributeKind kind, NameScope* scope) {
  const int number = attribute_fields[static_cast<size_t>(kind)];
  const auto subgraph = [&](Message& inner) { return decode_subgraph(inner, *scope); };
  const auto one = [&](auto decode) {
    auto inner = message.message(number);
    return inner ? AttributeValue(decode(*inner)) : AttributeValue{};
  };
  switch (kind) {
    // Writers that follow proto3 leave out a 0.
    case AttributeKind::real: return message.real(number).value_or(0);
    case AttributeKind::integer: return message.integer(number).value_or(0);
    case AttributeKind::string: return message.string(number);
    case AttributeKind::tensor: return one(decode_dense);
    case AttributeKind::sparse_tensor: return one(decode_sparse);
    case AttributeKind::type: return one(decode_type);
    case AttributeKind::graph: return scope ? one(subgraph) : AttributeValue{};
    case AttributeKind::reals: return message.reals(number);
    case AttributeKind::integers: return message.integers(number);
    case AttributeKind::strings: return message.strings(number);
    case AttributeKind::tensors: return decode_all(message, number, decode_dense);
    case AttributeKind::sparse_tensors: return decode_all(message, number, decode_sparse);
    case AttributeKind::types: return decode_all(message, number, decode_type);
    case AttributeKind::graphs: return scope ? decode_all(message, number, subgraph) : AttributeValue{};
    case AttributeKind::undefined: break;
  }
  return {};
}

Attribute decode_attribute(Message& message, NameScope* scope) {
  Attribute attribute{.name = message.string(field::attribute::name),
                      .declared_kind = static_cast<AttributeKind>(message.integer(field::attribute::type).value_or(0)),
                      .reference = message.string(field::attribute::ref_attr_name)};
  if (attribute.reference.empty()) {
    attribute.value = decode_attribute_value(message, stored_kind(message, attribute.declared_kind), scope);
  }
  attribute.extra = message.rest();
  return attribute;
}

Attributes decode_attributes(Message& message, int number, NameScope* scope) {
  Attributes attributes;
  message.for_each(number, [&](Message& attribute) { attributes.append(decode_attribute(attribute, scope)); });
  return attributes;
}

void decode_node(Message& message, NameScope& scope) {
  using namespace field::node;
  Node& node =
      scope.graph().insert(nullptr, {message.string(op_type), message.string(domain), message.string(overload)});
  node.name = message.string(name);
  for (const std::string& source : message.strings(input)) {
    node.set_input(node.inputs().size(), source.empty() ? nullptr : &scope.read(source));
  }
  node.set_attributes(decode_attributes(message, attribute, &scope));
  for (std::string& result : message.strings(output)) {
    if (result.empty()) {
      node.set_output(node.outputs().size(), nullptr);
    } else {
      scope.define(node.add_output(std::move(result)));
    }
  }
  node.extra = message.rest();
}

void decode_annotations(Message& message, int number, const NameScope& scope) {
  for (auto& [name, annotation] : decode_all(message, number, decode_value_info)) {
    if (Value* value = scope.find_own(name); value && !value->annotation) {
      value->annotation = std::move(annotation);
    } else {
      scope.graph().stray_annotations.emplace_back(std::move(name), std::move(annotation));
    }
  }
}

void define_initializer(const LiteralRef& literal, NameScope& scope) {
  // An input and an initializer of one name are one value. A second initializer is another.
  if (Value* input = scope.find_own(literal->name); input && !input->initializer())
    return input->set_initializer(literal);
  scope.define(scope.graph().add_initializer(literal->name, literal));
}

Value& define_input(std::string name, NameScope& scope) {
  Value& input = scope.graph().new_value(std::move(name));
  scope.graph().add_input(input);
  scope.define(input);
  return input;
}

void decode_nodes(Message& message, int number, NameScope& scope) {
  scope.expect(message.count(number));
  message.for_each(number, [&](Message& inner) { decode_node(inner, scope); });
}

void decode_graph(Message& message, NameScope& scope) {
  using namespace field::graph;
  Graph& graph = scope.graph();
  graph.name = message.string(name);
  for (auto& [id, annotation] : decode_all(message, input, decode_value_info)) {
    define_input(std::move(id), scope).annotation = std::move(annotation);
  }
  message.for_each(initializer, [&](Message& tensor) { define_initializer(decode_dense(tensor), scope); });
  message.for_each(sparse_initializer, [&](Message& tensor) { define_initializer(decode_sparse(tensor), scope); });
  decode_nodes(message, node, scope);
  for (auto& [id, annotation] : decode_all(message, output, decode_value_info)) {
    graph.add_output(scope.read(id), std::move(annotation));
  }
  decode_annotations(message, value_info, scope);
  graph.extra = message.rest();
  scope.close();
}

void decode_function(Message& message, Model& model) {
  using namespace field::function;
  Function& function = model.add_function({message.string(name), message.string(domain), message.string(overload)});
  function.parameters = message.strings(attribute);
  function.defaults = decode_attributes(message, attribute_proto, nullptr);
  function.opsets = decode_opsets(message, opset_import);
  NameScope scope(*function.body, nullptr);
  for (std::string& id : message.strings(input)) define_input(std::move(id), scope);
  decode_nodes(message, node, scope);
  for (const std::string& id : message.strings(output)) function.body->add_output(scope.read(id));
  decode_annotations(message, value_info, scope);
  function.extra = message.rest();
}

}  // namespace

Literal decode_tensor(Message& message) {
  using namespace field::tensor;
  using enum Literal::Encoding;
  Literal literal{.name = message.string(name),
                  .type = decode_data_type(message, data_type),
                  .dims = decode_shape(message, dims),
                  .strings = message.strings(string_data)};
  for (const auto encoding : {floats, int32s, int64s, raw, doubles, uint64s}) {
    const auto element = encoding == floats    ? wire::Kind::fixed32
                         : encoding == doubles ? wire::Kind::fixed64
                                               : wire::Kind::varint;
    const auto number = static_cast<int>(encoding);
    const auto bytes = encoding == raw ? message.bytes(number) : message.packed(number, element);
    if (bytes && !bytes->empty()) literal.payloads.push_back({encoding, *bytes});
  }
  if (message.integer(data_location) == 1) {
    literal.external = {.entries = decode_all(message, external_data,
                                              [](Message& entry) {
                                                return std::pair(entry.string(field::entry::key),
                                                                 entry.string(field::entry::value));
                                              }),
                        .problem = "its external data was not read"};
  }
  literal.extra = message.rest();
  return literal;
}

Type decode_type(Message& message) {
  using enum Type::Kind;
  Type type;
  for (const auto& [kind, number] : {std::pair(tensor, field::type::tensor),
                                     {sparse_tensor, field::type::sparse_tensor},
                                     {sequence, field::type::sequence},
                                     {optional, field::type::optional},
                                     {map, field::type::map}}) {
    auto part = message.message(number);
    if (!part) continue;
    type.kind = kind;
    type.element = decode_data_type(*part, field::type_part::element);
    if (kind == tensor || kind == sparse_tensor) {
      if (auto shape = part->message(field::type_part::shape)) {
        require_bounded_rank(shape->count(field::shape::dim));
        type.dims = decode_all(*shape, field::shape::dim, decode_dim);
      }
    } else if (auto inner = part->message(kind == map ? field::type_part::map_value : field::type_part::content)) {
      type.inner = std::make_shared<Type>(decode_type(*inner));
    }
    break;
  }
  type.extra = message.rest();
  return type;
}

Attribute decode_attribute(Message& message) { return decode_attribute(message, nullptr); }

std::unique_ptr<Model> decode_model(const Bytes& bytes) {
  using namespace field::model;
  auto model = std::make_unique<Model>();
  require_bounded_nodes(bytes.view());
  Message message(bytes);
  model->ir_version = message.integer(ir_version);
  model->producer_name = message.string(producer_name);
  model->producer_version = message.string(producer_version);
  model->opsets = decode_opsets(message, opset_import);
  if (auto main = message.message(graph)) {
    NameScope scope(model->graph(), nullptr);
    decode_graph(*main, scope);
  }
  message.for_each(functions, [&](Message& function) { decode_function(function, *model); });
  model->extra = message.rest();
  return model;
}

}  // namespace onnxfix
