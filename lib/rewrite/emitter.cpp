#include "rewrite/emitter.h"

#include "ir/cast.h"

namespace onnxfix {

Node& Emitter::node(const OpName& op, const Operands& inputs, const Attributes& attributes, size_t output_count) {
  const Schema* schema = find_schema(op, graph_.opset(op.domain).value_or(0));
  std::vector<Value*> values;
  for (const Operand& input : inputs) values.push_back(input.value);

  Attributes kept;
  for (const Attribute& attribute : attributes) {
    const bool maybe_input = schema && !schema->attribute(attribute.name);
    const auto formal = maybe_input ? std::ranges::find(schema->inputs, attribute.name, &Parameter::name)
                                    : std::vector<Parameter>::const_iterator{};
    if (!maybe_input || formal == schema->inputs.end()) {
      kept.append(attribute);
      continue;
    }
    const auto index = static_cast<size_t>(formal - schema->inputs.begin());
    values.resize(std::max(values.size(), index + 1));
    if (const auto* number = std::get_if<float>(&attribute.value)) {
      const bool like_data = formal->type_variable == schema->inputs[0].type_variable;
      values[index] = like_data ? &like(*values[0], *number) : &scalar(DataType::float32, *number);
    } else if (const auto* numbers = std::get_if<Floats>(&attribute.value)) {
      values[index] = &constant(Tensor::list(*numbers));
    } else {
      values[index] = &ints(attributes.get<Ints>(attribute.name));
    }
  }

  Node& made = graph_.insert(position_, op, std::move(values), std::move(kept));
  for (size_t i = 0; i < output_count; ++i) made.add_output(fresh_name(op.type));
  return made;
}

Value& Emitter::constant(LiteralRef literal) {
  if (graph_.function()) return (*this)("Constant", {}, {{"value", std::move(literal)}});
  const Model& model = graph_.model();
  if (model.ir_version.value_or(0) >= 4) return graph_.add_initializer(fresh_name("const"), std::move(literal));

  // Before IR 4 an initializer must be an input too, and only the main graph has room for more inputs.
  Value& value = model.graph().add_initializer(fresh_name("const"), literal);
  value.annotation = {Type::tensor(literal->type, literal->shape())};
  model.graph().add_input(value);
  return value;
}

Value& Emitter::scalar(DataType type, double number) { return constant(onnxfix::cast(Tensor::scalar(number), type)); }

Value& Emitter::like(Value& example, double number) {
  const DataType type = analysis_.element(example);
  if (is_known(type)) return scalar(type, number);
  return (*this)("CastLike", {scalar(DataType::float64, number), example});
}

Value& Emitter::cast(Value& value, DataType type) {
  if (analysis_.element(value) == type) return value;
  return (*this)("Cast", {value}, {{"to", static_cast<int64_t>(type)}});
}

}  // namespace onnxfix
