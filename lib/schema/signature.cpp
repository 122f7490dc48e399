#include "schema/signature.h"

#include <ranges>

#include "ir/data_type.h"
#include "ir/tensor.h"

namespace onnxfix {
namespace {

using onnx::OpSchema;

Strings split(std::string_view text, char separator) {
  return text | std::views::split(separator) | std::ranges::to<Strings>();
}

/// What stands before the separator, and what stands after it.
std::pair<std::string, std::string> cut(const std::string& word, char separator) {
  const size_t at = word.find(separator);
  return {word.substr(0, at), at == std::string::npos ? "" : word.substr(at + 1)};
}

bool take_suffix(std::string& word, char suffix) {
  if (!word.ends_with(suffix)) return false;
  word.pop_back();
  return true;
}

std::string spelled(const std::string& type) { return parse_data_type(type) ? "tensor(" + type + ")" : type; }

void add_attribute(OpSchema& schema, std::string word) {
  using Proto = onnx::AttributeProto;
  static const std::map<std::string, Proto::AttributeType> kinds{
      {"int", Proto::INT},       {"ints", Proto::INTS},       {"float", Proto::FLOAT}, {"floats", Proto::FLOATS},
      {"string", Proto::STRING}, {"strings", Proto::STRINGS}, {"graph", Proto::GRAPH}};
  const bool required = take_suffix(word, '!');
  const auto [declaration, fallback] = cut(word, '=');
  const auto [name, kind_name] = cut(declaration, ':');
  const Proto::AttributeType kind = kinds.at(kind_name);
  if (fallback.empty()) {
    schema.Attr(name, std::string(), kind, required);
    return;
  }
  Proto value;
  value.set_name(name);
  value.set_type(kind);
  if (kind == Proto::INT) value.set_i(std::stoll(fallback));
  if (kind == Proto::FLOAT) value.set_f(std::stof(fallback));
  if (kind == Proto::STRING) value.set_s(fallback);
  schema.Attr({name, "", value});
}

void add_parameters(OpSchema& schema, std::string_view parameters) {
  bool past_arrow = false;
  int index = 0;
  for (std::string& word : split(parameters, ' ')) {
    if (word == "->") {
      past_arrow = true;
      index = 0;
      continue;
    }
    const bool variadic = take_suffix(word, '*');
    const auto arity = variadic ? OpSchema::Variadic : take_suffix(word, '?') ? OpSchema::Optional : OpSchema::Single;
    const auto [name, type] = cut(word, ':');
    if (past_arrow) {
      schema.Output(index++, name, std::string(), spelled(type), arity, !variadic);
    } else {
      schema.Input(index++, name, std::string(), spelled(type), arity, !variadic);
    }
  }
}

/// The element type that an output's variable stands for in this node; 0 if nothing binds it.
int32_t bound_type(const OpSchema& form, const OpSchema::FormalParameter& output, const onnx::InferenceContext& node) {
  if (const auto fixed = parse_data_type(cut(cut(output.GetTypeStr(), '(').second, ')').first)) {
    return std::to_underlying(*fixed);
  }
  for (size_t i = 0; i < form.inputs().size(); ++i) {
    if (form.inputs()[i].GetTypeStr() != output.GetTypeStr() || !node.hasInput(i)) continue;
    if (const int32_t type = node.getInputType(i)->tensor_type().elem_type()) return type;
  }
  return 0;
}

}  // namespace

OpSchema make_schema(std::string_view domain, const Signature& signature) {
  OpSchema schema;
  schema.SetName(std::string(signature.name)).SetDomain(std::string(domain)).SinceVersion(1);
  add_parameters(schema, signature.parameters);
  for (const std::string& word : split(signature.attributes, ' ')) add_attribute(schema, word);
  for (const std::string& word : split(signature.types, ' ')) {
    const auto [variable, types] = cut(word, '=');
    schema.TypeConstraint(variable, Strings(std::from_range, split(types, ',') | std::views::transform(spelled)), "");
  }
  schema.Finalize();
  schema.TypeAndShapeInferenceFunction([form = schema, infer = signature.infer](onnx::InferenceContext& node) {
    if (infer) infer(node);
    for (size_t i = 0; i < std::min(form.outputs().size(), node.getNumOutputs()); ++i) {
      if (const int32_t type = bound_type(form, form.outputs()[i], node)) onnx::updateOutputElemType(node, i, type);
    }
  });
  return schema;
}

}  // namespace onnxfix
