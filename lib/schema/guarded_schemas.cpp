#include "schema/guarded_schemas.h"

#include <onnx/defs/tensor_proto_util.h>

#include <algorithm>
#include <array>
#include <limits>

#include "io/limits.h"
#include "schema/narrow_scope.h"

namespace onnxfix {
namespace {

constexpr int64_t largest_rank = max_shape_entries;
constexpr int64_t largest_count = 1 << 20;
/// DepthToSpace divides by the square of its blocksize, which beyond this could wrap around to 0.
constexpr int64_t largest_divisor = std::numeric_limits<int32_t>::max();

constexpr std::array divisor_attributes{"blocksize", "kv_num_heads", "strides"};
constexpr std::array count_attributes{"num_outputs", "num_scan_inputs"};

void check_range(std::string_view name, int64_t number, int64_t lowest, int64_t highest) {
  if (number < lowest || number > highest) fail_shape_inference("'", name, "' can't be ", number);
}

void check_attribute(const onnx::InferenceContext& node, const char* name, int64_t lowest, int64_t highest) {
  const onnx::AttributeProto* attribute = node.getAttribute(name);
  if (!attribute) return;
  if (attribute->type() == onnx::AttributeProto::INT) check_range(name, attribute->i(), lowest, highest);
  for (const int64_t number : attribute->ints()) check_range(name, number, lowest, highest);
}

/// Whether the result has as many axes as this input has elements.
bool lists_sizes(const onnx::OpSchema& schema, size_t input) {
  return schema.inputs()[input].GetName().ends_with("shape") || schema.Name() == "ConstantOfShape";
}

void check_rank(int64_t rank) {
  if (rank > largest_rank) fail_shape_inference("its shape has ", rank, " entries, and the limit is ", largest_rank);
}

void check_ranks(const onnx::OpSchema& schema, const onnx::InferenceContext& node) {
  for (size_t i = 0; i < schema.inputs().size(); ++i) {
    if (!lists_sizes(schema, i) || !onnx::hasInputShape(node, i)) continue;
    const onnx::TensorShapeProto& shape = onnx::getInputShape(node, i);
    check_rank(shape.dim_size() > 0 ? shape.dim(0).dim_value() : 0);
  }
}

/// A scalar `split` is the length of each part, and the axis is divided by it.
void check_part_length(const onnx::InferenceContext& node) {
  const bool is_scalar = onnx::hasInputShape(node, 1) && onnx::getInputShape(node, 1).dim_size() == 0;
  const onnx::TensorProto* split = is_scalar ? node.getInputData(1) : nullptr;
  if (!split) return;
  const auto check = [](const auto& lengths) {
    for (const int64_t length : lengths) check_range("split", length, 1, std::numeric_limits<int64_t>::max());
  };
  if (split->data_type() == onnx::TensorProto::INT64) check(onnx::ParseData<int64_t>(split));
  if (split->data_type() == onnx::TensorProto::INT32) check(onnx::ParseData<int32_t>(split));
}

/// With negative dims, the -1 of a Reshape can come to the smallest integer divided by -1, which overflows.
void check_element_count(const onnx::InferenceContext& node) {
  if (!onnx::hasInputShape(node, 0)) return;
  int64_t count = 1;
  for (const auto& dim : onnx::getInputShape(node, 0).dim()) {
    if (dim.has_dim_value() && __builtin_mul_overflow(count, dim.dim_value(), &count)) return;  // libonnx says so.
  }
  if (count == std::numeric_limits<int64_t>::min()) fail_shape_inference("its input has too many elements");
}

}  // namespace

void infer_guarded(const onnx::OpSchema& schema, onnx::InferenceContext& node) {
  for (const auto& [name, attribute] : schema.attributes()) {
    if (std::ranges::contains(divisor_attributes, name)) check_attribute(node, name.c_str(), 1, largest_divisor);
    if (std::ranges::contains(count_attributes, name)) check_attribute(node, name.c_str(), 0, largest_count);
  }
  check_ranks(schema, node);
  if (schema.Name() == "SplitToSequence") check_part_length(node);
  if (schema.Name() == "Reshape") check_element_count(node);
  schema.GetTypeAndShapeInferenceFunction()(node);
  for (size_t i = 0; i < node.getNumOutputs(); ++i) check_rank(node.getOutputType(i)->tensor_type().shape().dim_size());
}

const onnx::OpSchema* GuardedRegistry::GetSchema(const std::string& op, int opset, const std::string& domain) const {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, opset, domain);
  if (!schema || !schema->has_type_and_shape_inference_function()) return schema;
  const auto [entry, is_new] = guarded_.try_emplace(schema, *schema);
  if (is_new) {
    entry->second.TypeAndShapeInferenceFunction([schema](onnx::InferenceContext& node) {
      const NarrowScope scope(node);
      infer_guarded(*schema, node);
    });
  }
  return &entry->second;
}

}  // namespace onnxfix
