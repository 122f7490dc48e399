#include "schema/inference.h"

#include <onnx/defs/schema.h>

#include <deque>
#include <list>

#include "schema/protos.h"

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
      outputs.push_back(&outputs_.emplace_back(parse_as<onnx::TypeProto>(encode_type(type))));
    }
    return outputs;
  }

 private:
  const Graph& graph_;
  const SubgraphInference& infer_;
  std::deque<onnx::TypeProto> outputs_;
};

/// Shows libonnx one node of our graph, converting only what it asks for.
class Context final : public onnx::InferenceContext {
 public:
  Context(const Attributes& attributes, std::span<const Facts* const> inputs, size_t output_count,
          const SubgraphInference& infer_subgraph)
      : attributes_(attributes),
        attribute_protos_(attributes),
        inputs_(inputs),
        infer_subgraph_(infer_subgraph),
        outputs_(output_count) {
    for (const Facts* input : inputs) {
      input_types_.push_back(input ? parse_as<onnx::TypeProto>(encode_type(input->type)) : onnx::TypeProto{});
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
    return &shapes_.emplace_back(parse_as<onnx::TypeProto>(encode_type(carrier))).tensor_type().shape();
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

}  // namespace

std::vector<Type> infer_outputs(const Schema& schema, const Attributes& attributes,
                                std::span<const Facts* const> inputs, size_t output_count,
                                const SubgraphInference& infer_subgraph) {
  Context context(attributes, inputs, output_count, infer_subgraph);
  try {
    schema.source->GetTypeAndShapeInferenceFunction()(context);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Invalid("{}", reason(error.what()));
  }
  std::vector<Type> types;
  for (size_t i = 0; i < output_count; ++i) types.push_back(from_proto(*context.getOutputType(i)));
  return types;
}

}  // namespace onnxfix
