#include "schema/inference.h"

#include <onnx/defs/schema.h>

#include <deque>
#include <list>

#include "schema/guarded_schemas.h"
#include "schema/protos.h"
#include "schema/unbind.h"

namespace onnxfix {
namespace {

class Subgraph final : public onnx::GraphInferencer {
 public:
  Subgraph(const Graph& graph, const SubgraphInference& infer) : graph_(graph), infer_(infer) {}

  std::vector<const onnx::TypeProto*> doInferencing(const std::vector<const onnx::TypeProto*>& inputs,
                                                    const std::vector<const onnx::TensorProto*>&) override {
    std::vector<Type> types;
    for (const onnx::TypeProto* input : inputs) types.push_back(input ? from_proto(*input) : Type{});
    std::vector<const onnx::TypeProto*> outputs;
    for (const Type& type : infer_(graph_, types)) {
      outputs.push_back(&outputs_.emplace_back(to_proto(type)));
    }
    return outputs;
  }

 private:
  const Graph& graph_;
  const SubgraphInference& infer_;
  std::deque<onnx::TypeProto> outputs_;
};

/// Shows libonnx one node of our graph, converting only what it asks for.
class NodeContext final : public onnx::InferenceContext {
 public:
  NodeContext(const Attributes& attributes, std::span<const Facts* const> inputs, size_t output_count,
              const SubgraphInference& infer_subgraph, AttributeProtos::Subgraphs subgraphs)
      : attributes_(attributes),
        attribute_protos_(attributes, subgraphs),
        inputs_(inputs),
        infer_subgraph_(infer_subgraph),
        outputs_(output_count) {
    for (const Facts* input : inputs) {
      input_types_.push_back(input ? to_proto(input->type) : onnx::TypeProto{});
    }
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    return attribute_protos_.find(name);
  }
  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  onnx::TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  const onnx::SparseTensorProto* getInputSparseData(size_t) const override { return nullptr; }

  const onnx::TypeProto* getInputType(size_t index) const override {
    return input(index) ? &input_types_[index] : nullptr;
  }

  const onnx::TensorProto* getInputData(size_t index) const override {
    constexpr size_t largest_read = 1 << 20;
    const Literal* constant = input(index) ? input(index)->constant.get() : nullptr;
    if (!constant || constant->sparse || constant->stored_size() > largest_read) return nullptr;
    return &tensors_.emplace_back(parse_as<onnx::TensorProto>(encode_tensor(*Literal::of(constant->load()), "")));
  }

  const onnx::TensorShapeProto* getSymbolicInput(size_t index) const override {
    if (!input(index) || !input(index)->elements) return nullptr;
    const Type carrier = Type::tensor(DataType::int64, input(index)->elements);
    return &shapes_.emplace_back(to_proto(carrier)).tensor_type().shape();
  }

  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
    return &subgraphs_.emplace_back(*attributes_.get<Graph*>(name), infer_subgraph_);
  }

 private:
  const Facts* input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }

  const Attributes& attributes_;
  AttributeProtos attribute_protos_;
  std::span<const Facts* const> inputs_;
  const SubgraphInference& infer_subgraph_;
  std::vector<onnx::TypeProto> input_types_;
  std::vector<onnx::TypeProto> outputs_;
  // libonnx holds pointers to these until it is done.
  mutable std::list<onnx::TensorProto> tensors_;
  mutable std::list<onnx::TypeProto> shapes_;
  std::list<Subgraph> subgraphs_;
};

/// "[ShapeInferenceError] Incompatible dimensions" without its tag.
std::string_view reason(std::string_view message) {
  return message.starts_with('[') && message.contains("] ") ? message.substr(message.find("] ") + 2) : message;
}

/// Old ops have no inference of their own, but their constraints often settle the element type.
Type constrained_type(const Schema& schema, const Parameter& output, std::span<const Facts* const> inputs) {
  for (size_t i = 0; i < inputs.size() && output.homogeneous; ++i) {
    const bool bound = inputs[i] && inputs[i]->type.is_complete() && schema.input(i);
    if (bound && schema.input(i)->type_variable == output.type_variable) return inputs[i]->type.without_shapes();
  }
  constexpr std::string_view prefix = "tensor(";
  if (output.allowed_types.size() != 1 || !output.allowed_types[0].starts_with(prefix)) return {};
  const std::string_view only = output.allowed_types[0];
  return Type::tensor(*parse_data_type(only.substr(prefix.size(), only.size() - prefix.size() - 1)));
}

/// libonnx infers nothing for the first version of many ops, but the next one gives the same shapes.
std::optional<Inferred> infer_as_next_version(const Schema& schema, Attributes attributes,
                                              std::span<const Facts* const> given, size_t output_count) {
  const Schema* next = find_schema(schema.op, 6);
  if (!next || !has_inference(*next)) return std::nullopt;
  std::vector<const Facts*> inputs(std::from_range, given);
  Facts shape;
  if (schema.op.type == "Reshape") {
    const Tensor target = Tensor::list(attributes.get<Ints>("shape"));
    shape = {Type::tensor(target.type(), target.shape()), Literal::of(target)};
    inputs.push_back(&shape);
  }
  if (schema.op.type == "Concat") attributes.set({"axis", attributes.get<int64_t>("axis", 1)});
  if (schema.op.type == "Pad") attributes.set({"pads", attributes.get<Ints>("paddings")});
  const bool differs = schema.op.type == "Cast" || schema.op.type == "Tile";
  if (differs || inputs.size() < next->min_inputs || inputs.size() > next->max_inputs) return std::nullopt;
  return infer_outputs(*next, attributes, inputs, output_count, {});
}

}  // namespace

bool has_inference(const Schema& schema) { return schema.source->has_type_and_shape_inference_function(); }

Inferred infer_outputs(const Schema& schema, const Attributes& attributes, std::span<const Facts* const> inputs,
                       size_t output_count, const SubgraphInference& infer_subgraph) {
  if (schema.since < 6 && !has_inference(schema)) {
    if (auto inferred = infer_as_next_version(schema, attributes, inputs, output_count)) return *std::move(inferred);
  }
  if (schema.op.type == "SplitToSequence" && inputs.size() == 2 && inputs[1]) {
    if (is_unbind(attributes, *inputs[1])) return infer_outputs(schema, attributes, inputs.first(1), output_count, {});
    if (may_be_unbind(attributes, *inputs[1])) {
      Inferred unsure = infer_outputs(schema, attributes, inputs.first(1), output_count, {});
      for (Type& type : unsure.types) type = type.without_shapes();
      return unsure;
    }
  }
  // Control flow only asks for its subgraphs to be inferred. This op looks into them.
  using enum AttributeProtos::Subgraphs;
  NodeContext context(attributes, inputs, output_count, infer_subgraph,
                      schema.op.type == "FlexAttention" ? converted : left_empty);
  Inferred inferred;
  try {
    infer_guarded(*schema.source, context);
  } catch (const LimitExceeded&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const std::exception& error) {
    inferred.conflict = reason(error.what());
  }
  for (size_t i = 0; i < output_count; ++i) {
    Type type = from_proto(*context.getOutputType(i));
    if (inferred.conflict) type = type.without_shapes();
    if (!type.is_complete() && schema.output(i)) {
      const Type constrained = constrained_type(schema, *schema.output(i), inputs);
      if (constrained.is_complete())
        type = constrained.is_tensor() ? Type::tensor(constrained.element, type.dims) : constrained;
    }
    // libonnx gives up on it if the input's rank is unknown.
    if (schema.op.type == "Flatten" && type.is_tensor() && !type.dims) type.dims = Dims(2);
    inferred.types.push_back(std::move(type));
  }
  return inferred;
}

std::optional<std::string> type_misfit(const Schema& schema, std::span<const Facts* const> inputs,
                                       std::span<const Type> outputs) {
  std::vector<std::pair<const Parameter*, const Type*>> seen;
  const auto check = [&](const Parameter* parameter, const Type& type) -> std::optional<std::string> {
    if (!parameter || !type.is_complete()) return std::nullopt;
    if (!parameter->allows(type)) return fmt::format("its '{}' can't be {}", parameter->name, constraint_name(type));
    if (!parameter->homogeneous) return std::nullopt;
    for (const auto& [other, other_type] : seen) {
      if (other->type_variable != parameter->type_variable) continue;
      if (constraint_name(*other_type) == constraint_name(type)) return std::nullopt;
      return fmt::format("it mixes {} and {}", constraint_name(*other_type), constraint_name(type));
    }
    seen.emplace_back(parameter, &type);
    return std::nullopt;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (auto why = inputs[i] ? check(schema.input(i), inputs[i]->type) : std::nullopt) return why;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (auto why = check(schema.output(i), outputs[i])) return why;
  }
  return std::nullopt;
}

}  // namespace onnxfix
