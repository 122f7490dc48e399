#include "io/encode.h"

#include "io/fields.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

using wire::Builder;

Builder encode_value_info(std::string_view name, const Annotation& annotation) {
  Builder out;
  out.string(field::value_info::name, name);
  if (const Builder type = encode_type(annotation.type); type.size() > 0) out.message(field::value_info::type, type);
  return std::move(out.raw(annotation.extra));
}

Builder encode_shape(const Dims& dims) {
  Builder out;
  for (const Dim& dim : dims) {
    Builder one;
    if (dim.size) one.integer(field::dim::value, *dim.size);
    out.message(field::shape::dim, one.optional_string(field::dim::param, dim.symbol).raw(dim.extra));
  }
  return out;
}

void put_opsets(Builder& out, int number, const Opsets& opsets) {
  for (const OpsetImport& entry : opsets.imports) {
    using namespace field::opset;
    out.message(number, Builder().string(domain, entry.domain).integer(version, entry.version).raw(entry.extra));
  }
}

void put_annotations(Builder& out, int number, const Graph& graph) {
  for (const Value* value : defined_values(graph)) {
    // A function's inputs are bare names, so their types go here too.
    const bool listed_as_input = value->is_input() && (graph.owner() || graph.is_main());
    if (value->annotation && !listed_as_input) out.message(number, encode_value_info(value->name, *value->annotation));
  }
  for (const auto& [name, annotation] : graph.stray_annotations)
    out.message(number, encode_value_info(name, annotation));
}

Builder encode_literal(const Literal& literal, std::string_view name, Weights weights) {
  if (literal.sparse) {
    using namespace field::sparse;
    Builder out;
    out.message(values, encode_tensor(literal, name));
    if (const LiteralRef& list = literal.sparse->indices) out.message(indices, encode_tensor(*list, list->name));
    for (const int64_t dim : literal.sparse->dense_shape) out.integer(dims, dim);
    return std::move(out.raw(literal.sparse->extra));
  }
  // Shape inference reads the small ones.
  constexpr size_t largest_kept = 16 << 10;
  if (weights == Weights::as_stored || (!literal.external && literal.stored_size() <= largest_kept)) {
    return encode_tensor(literal, name);
  }
  return encode_tensor({.type = literal.type, .dims = literal.dims, .external = {{{{"location", "#"}}}}}, name);
}

Builder encode_node(const Node& node, Weights weights) {
  using namespace field::node;
  Builder out;
  for (const Value* value : node.inputs()) out.string(input, value ? value->name : std::string_view());
  for (const Value* value : node.outputs()) out.string(output, value ? value->name : std::string_view());
  out.optional_string(name, node.name).string(op_type, node.op().type);
  for (const Attribute& one : node.attributes()) out.message(attribute, encode_attribute(one, weights));
  return std::move(
      out.optional_string(domain, node.op().domain).optional_string(overload, node.op().overload).raw(node.extra));
}

Builder encode_graph(const Graph& graph, Weights weights) {
  using namespace field::graph;
  Builder out;
  for (const Node& one : graph.nodes()) out.message(node, encode_node(one, weights));
  out.optional_string(name, graph.name);
  for (const Value* weight : graph.initializers()) {
    const Literal& literal = *weight->initializer();
    out.message(literal.sparse ? sparse_initializer : initializer, encode_literal(literal, weight->name, weights));
  }
  for (const Value* value : graph.inputs()) {
    out.message(input, encode_value_info(value->name, value->annotation.value_or(Annotation{})));
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    out.message(output, encode_value_info(graph.outputs()[i]->name, graph.output_annotation(i)));
  }
  put_annotations(out, value_info, graph);
  return std::move(out.raw(graph.extra));
}

Builder encode_function(const Function& function, Weights weights) {
  using namespace field::function;
  Builder out;
  out.string(name, function.name.type);
  for (const Value* value : function.body->inputs()) out.string(input, value->name);
  for (const Value* value : function.body->outputs()) out.string(output, value->name);
  for (const std::string& parameter : function.parameters) out.string(attribute, parameter);
  for (const Node& one : function.body->nodes()) out.message(node, encode_node(one, weights));
  put_opsets(out, opset_import, function.opsets);
  out.string(domain, function.name.domain);
  for (const Attribute& fallback : function.defaults) out.message(attribute_proto, encode_attribute(fallback, weights));
  put_annotations(out, value_info, *function.body);
  return std::move(out.optional_string(overload, function.name.overload).raw(function.extra));
}

/// Writes an attribute's value into the field for its kind.
struct AttributeWriter {
  Builder& out;
  Weights weights;
  bool in_list = false;

  int pick(int single, int repeated) const { return in_list ? repeated : single; }

  void operator()(std::monostate) const {}
  void operator()(float value) const { out.real(pick(field::attribute::f, field::attribute::floats), value); }
  void operator()(int64_t value) const { out.integer(pick(field::attribute::i, field::attribute::ints), value); }
  void operator()(const std::string& value) const {
    out.string(pick(field::attribute::s, field::attribute::strings), value);
  }
  void operator()(const Type& type) const {
    out.message(pick(field::attribute::tp, field::attribute::type_protos), encode_type(type));
  }
  void operator()(const Graph* graph) const {
    out.message(pick(field::attribute::g, field::attribute::graphs), encode_graph(*graph, weights));
  }
  void operator()(const LiteralRef& literal) const {
    using namespace field::attribute;
    const int number = literal->sparse ? pick(sparse_tensor, sparse_tensors) : pick(t, tensors);
    out.message(number, encode_literal(*literal, literal->name, weights));
  }
  template <class T>
  void operator()(const std::vector<T>& list) const {
    std::ranges::for_each(list, AttributeWriter{out, weights, true});
  }
};

}  // namespace

Builder encode_tensor(const Literal& literal, std::string_view tensor_name) {
  using namespace field::tensor;
  Builder out;
  for (const int64_t dim : literal.dims) out.integer(dims, dim);
  out.integer(data_type, static_cast<int64_t>(literal.type));
  for (const std::string& string : literal.strings) out.string(string_data, string);
  out.optional_string(name, tensor_name);
  for (const Literal::Payload& payload : literal.payloads) out.bytes(static_cast<int>(payload.encoding), payload.bytes);
  if (literal.external) {
    for (const auto& [key, value] : literal.external->entries) {
      out.message(external_data, Builder().string(field::entry::key, key).string(field::entry::value, value));
    }
    out.integer(data_location, 1);
  }
  return std::move(out.raw(literal.extra));
}

Builder encode_type(const Type& type) {
  using namespace field::type_part;
  Builder part;
  const bool has_element = type.kind != Type::Kind::sequence && type.kind != Type::Kind::optional;
  if (has_element) part.integer(element, static_cast<int64_t>(type.element));
  if (type.dims) part.message(shape, encode_shape(*type.dims));
  if (type.inner) part.message(has_element ? map_value : content, encode_type(*type.inner));

  Builder out;
  switch (type.kind) {
    case Type::Kind::tensor: out.message(field::type::tensor, part); break;
    case Type::Kind::sparse_tensor: out.message(field::type::sparse_tensor, part); break;
    case Type::Kind::sequence: out.message(field::type::sequence, part); break;
    case Type::Kind::optional: out.message(field::type::optional, part); break;
    case Type::Kind::map: out.message(field::type::map, part); break;
    case Type::Kind::unknown: break;
  }
  return std::move(out.raw(type.extra));
}

Builder encode_attribute(const Attribute& attribute, Weights weights) {
  using namespace field::attribute;
  Builder out;
  out.string(name, attribute.name);
  std::visit(AttributeWriter{out, weights}, attribute.value);
  if (attribute.declared_kind != AttributeKind::undefined)
    out.integer(type, static_cast<int64_t>(attribute.declared_kind));
  return std::move(out.optional_string(ref_attr_name, attribute.reference).raw(attribute.extra));
}

Builder encode_model(const Model& model, Weights weights) {
  using namespace field::model;
  Builder out;
  if (model.ir_version) out.integer(ir_version, *model.ir_version);
  out.optional_string(producer_name, model.producer_name).optional_string(producer_version, model.producer_version);
  out.message(graph, encode_graph(model.graph(), weights));
  put_opsets(out, opset_import, model.opsets);
  for (const Function* function : model.functions()) out.message(functions, encode_function(*function, weights));
  return std::move(out.raw(model.extra));
}

}  // namespace onnxfix
