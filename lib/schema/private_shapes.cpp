#include "schema/private_shapes.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <optional>

#include "base/error.h"

namespace onnxfix::shapes {
namespace {

using Dim = onnx::TensorShapeProto::Dimension;
using Dims = std::vector<Dim>;

/// A node as a standard op would see it: with only some of its inputs, whose types may be edited.
class Excerpt final : public Context {
 public:
  Excerpt(Context& node, std::vector<size_t> inputs) : node_(node), inputs_(std::move(inputs)) {
    while (!inputs_.empty() && !node.hasInput(inputs_.back())) inputs_.pop_back();
    for (const size_t i : inputs_) types_.push_back(node.hasInput(i) ? *node.getInputType(i) : onnx::TypeProto{});
  }

  auto& dims(size_t index) { return *types_.at(index).mutable_tensor_type()->mutable_shape()->mutable_dim(); }
  void infer_as(const std::string& op) {
    onnx::OpSchemaRegistry::Schema(op)->GetTypeAndShapeInferenceFunction()(*this);
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override { return node_.getAttribute(name); }
  size_t getNumInputs() const override { return inputs_.size(); }
  const onnx::TypeProto* getInputType(size_t index) const override { return &types_.at(index); }
  const onnx::TensorProto* getInputData(size_t index) const override { return node_.getInputData(inputs_.at(index)); }
  const onnx::SparseTensorProto* getInputSparseData(size_t) const override { return nullptr; }
  const onnx::TensorShapeProto* getSymbolicInput(size_t) const override { return nullptr; }
  size_t getNumOutputs() const override { return node_.getNumOutputs(); }
  onnx::TypeProto* getOutputType(size_t index) override { return node_.getOutputType(index); }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string&) override { return nullptr; }

 private:
  Context& node_;
  std::vector<size_t> inputs_;
  std::vector<onnx::TypeProto> types_;
};

std::optional<Dims> dims_of(const Context& node, size_t input) {
  if (!onnx::hasInputShape(node, input)) return std::nullopt;
  return Dims(std::from_range, onnx::getInputShape(node, input).dim());
}

/// Unknown dims unless the input is known to have this rank.
Dims dims_of(const Context& node, size_t input, size_t rank) {
  const auto dims = dims_of(node, input);
  return dims && dims->size() == rank ? *dims : Dims(rank);
}

void set_dims(Context& node, size_t output, const std::optional<Dims>& dims) {
  if (!dims || output >= node.getNumOutputs()) return;
  auto* shape = node.getOutputType(output)->mutable_tensor_type()->mutable_shape();
  shape->mutable_dim()->Assign(dims->begin(), dims->end());
}

Dim sized(int64_t size) {
  Dim dim;
  if (size >= 0) dim.set_dim_value(size);
  return dim;
}

/// `dim * factor / divisor`, where that is a number.
Dim scaled(const Dim& dim, int64_t factor, int64_t divisor = 1) {
  int64_t product = 0;
  if (!dim.has_dim_value() || divisor <= 0 || __builtin_mul_overflow(dim.dim_value(), factor, &product)) return {};
  return sized(product / divisor);
}

int64_t integer(const Context& node, const std::string& name, int64_t fallback = 0) {
  const onnx::AttributeProto* attribute = node.getAttribute(name);
  return attribute ? attribute->i() : fallback;
}

std::vector<int64_t> integers(const Context& node, const std::string& name) {
  const onnx::AttributeProto* attribute = node.getAttribute(name);
  return attribute ? std::vector<int64_t>(std::from_range, attribute->ints()) : std::vector<int64_t>{};
}

size_t axis_of(const Context& node, const std::string& name, int64_t fallback, const Dims& dims) {
  const int64_t axis = integer(node, name, fallback);
  require(axis >= -std::ssize(dims) && axis < std::ssize(dims), "{} {} is out of range for rank {}", name, axis,
          dims.size());
  return static_cast<size_t>(axis < 0 ? axis + std::ssize(dims) : axis);
}

void set_type(Context& node, size_t output, int64_t type) {
  if (output < node.getNumOutputs()) onnx::updateOutputElemType(node, output, static_cast<int32_t>(type));
}

/// The element type of a zero point, which is optional.
int32_t type_or(const Context& node, size_t input, int32_t fallback) {
  return node.hasInput(input) ? node.getInputType(input)->tensor_type().elem_type() : fallback;
}

/// A cache of [batch, heads, length, size] comes out longer by an amount that only a run shows.
void extend_cache(Context& node, size_t past, size_t present) {
  Dims dims = dims_of(node, past, 4);
  dims[2] = {};
  set_dims(node, present, dims);
}

}  // namespace

onnx::InferenceFunction as_for(std::string op, std::vector<size_t> inputs) {
  return [op = std::move(op), inputs = std::move(inputs)](Context& node) { Excerpt(node, inputs).infer_as(op); };
}

void same(Context& node) { set_dims(node, 0, dims_of(node, 0)); }

void layer_normalization(Context& node) {
  same(node);
  auto dims = dims_of(node, 0);
  if (dims) std::ranges::fill(std::span(*dims).subspan(axis_of(node, "axis", -1, *dims)), sized(1));
  for (size_t statistic = 1; statistic < node.getNumOutputs(); ++statistic) {
    set_type(node, statistic, integer(node, "stash_type", onnx::TensorProto::FLOAT));
    set_dims(node, statistic, dims);
  }
}

void skip_normalization(Context& node) {
  same(node);
  set_dims(node, 3, dims_of(node, 0));
}

void embed_normalization(Context& node) {
  const Dims ids = dims_of(node, 0, 2);
  const Dims embedded{ids[0], ids[1], dims_of(node, 2, 2)[1]};
  set_dims(node, 0, embedded);
  set_dims(node, 1, Dims{ids[0]});
  set_dims(node, 2, embedded);
}

void crop(Context& node) {
  Dims dims = dims_of(node, 0, 4);
  const auto border = integers(node, "border");
  const auto scale = integers(node, "scale");
  // The borders are left, top, right, bottom.
  const auto inner = [&](const Dim& dim, size_t side) {
    const bool known = dim.has_dim_value() && border.size() == 4 && std::ranges::min(border) >= 0;
    return known && dim.dim_value() >= border[side] ? sized(dim.dim_value() - border[side] - border[side + 2]) : Dim{};
  };
  dims[2] = scale.size() == 2 ? sized(scale[0]) : inner(dims[2], 1);
  dims[3] = scale.size() == 2 ? sized(scale[1]) : inner(dims[3], 0);
  set_dims(node, 0, dims);
}

void fill(Context& node) {
  set_type(node, 0, onnx::TensorProto::FLOAT);
  std::optional<Dims> dims = Dims{};
  if (node.hasInput(0) && integer(node, "input_as_shape") != 0) {
    const onnx::TensorShapeProto* shape = node.getSymbolicInput(0);
    dims = shape ? std::optional(Dims(std::from_range, shape->dim())) : std::nullopt;
  } else if (node.hasInput(0)) {
    dims = dims_of(node, 0);
  }
  if (!dims) return;
  for (const int64_t size : integers(node, node.hasInput(0) ? "extra_shape" : "shape")) dims->push_back(sized(size));
  set_dims(node, 0, dims);
}

void constant_fill(Context& node) {
  fill(node);
  set_type(node, 0, integer(node, "dtype", onnx::TensorProto::FLOAT));
}

void attention(Context& node) {
  const Dims input = dims_of(node, 0, 3);
  const auto sizes = integers(node, "qkv_hidden_sizes");
  const Dim hidden = sizes.size() == 3 ? sized(sizes[2]) : scaled(dims_of(node, 1, 2)[1], 1, 3);
  const int64_t heads = integer(node, "num_heads");
  set_dims(node, 0, Dims{input[0], input[1], hidden});
  set_dims(node, 1, Dims{sized(2), input[0], sized(heads), {}, scaled(hidden, 1, heads)});
}

void multi_head_attention(Context& node) {
  const int64_t heads = integer(node, "num_heads");
  // Query, key and value may be packed as [batch, length, heads, 3, size], and key and value split into heads.
  const Dims packed = dims_of(node, 0, 5);
  const Dims query = dims_of(node, 0, 3);
  const Dim split_value = scaled(dims_of(node, 2, 4)[3], heads);
  const Dim hidden = split_value.has_dim_value() ? split_value : dims_of(node, node.hasInput(2) ? 2 : 0, 3)[2];
  const bool is_packed = dims_of(node, 0).value_or(Dims{}).size() == 5;
  set_dims(node, 0,
           is_packed ? Dims{packed[0], packed[1], scaled(packed[4], heads)} : Dims{query[0], query[1], hidden});
  extend_cache(node, 6, 1);
  extend_cache(node, 7, 2);
  set_type(node, 3, type_or(node, 0, 0));
}

void group_query_attention(Context& node) {
  Dims dims = dims_of(node, 0, 3);
  if (!node.hasInput(1)) {
    const int64_t heads = static_cast<int32_t>(integer(node, "num_heads"));
    dims[2] = scaled(dims[2], heads, heads + 2 * int64_t{static_cast<int32_t>(integer(node, "kv_num_heads"))});
  }
  set_dims(node, 0, dims);
  for (const size_t present : {1, 2}) {
    set_type(node, present, type_or(node, 0, 0));
    extend_cache(node, present + 2, present);
  }
}

void fused_matmul(Context& node) {
  Excerpt product(node, {0, 1});
  for (const size_t input : {0, 1}) {
    if (!onnx::hasInputShape(node, input)) return;
    auto& dims = product.dims(input);
    if (dims.size() < 2) continue;
    const std::string name = input == 0 ? "A" : "B";
    if (integer(node, "transBatch" + name) != 0) std::rotate(dims.begin(), dims.begin() + 1, dims.end() - 1);
    if (integer(node, "trans" + name) != 0) dims.SwapElements(dims.size() - 2, dims.size() - 1);
  }
  product.infer_as("MatMul");
}

void matmul_n_bits(Context& node) {
  auto dims = dims_of(node, 0);
  if (!dims || dims->empty()) return;
  dims->back() = sized(integer(node, "N", -1));
  set_dims(node, 0, dims);
}

void gather_block_quantized(Context& node) {
  auto dims = dims_of(node, 0);
  const auto indices = dims_of(node, 1);
  if (!dims || !indices) return;
  const auto axis = static_cast<std::ptrdiff_t>(axis_of(node, "gather_axis", 0, *dims));
  if (type_or(node, 0, 0) == onnx::TensorProto::UINT8) dims->back() = scaled(dims->back(), 8, integer(node, "bits", 4));
  dims->insert_range(dims->erase(dims->begin() + axis), *indices);
  set_dims(node, 0, dims);
}

void quantize(Context& node) {
  same(node);
  set_type(node, 0, onnx::TensorProto::UINT8);
}

void quantized_gemm(Context& node) {
  Excerpt(node, {0, 3}).infer_as("Gemm");
  set_type(node, 0, type_or(node, 8, onnx::TensorProto::FLOAT));
}

void quantized_concat(Context& node) {
  std::vector<size_t> parts;
  for (size_t i = 2; i < node.getNumInputs(); i += 3) parts.push_back(i);
  Excerpt(node, parts).infer_as("Concat");
}

onnx::InferenceFunction quantized_pool(std::string op) {
  return [op = std::move(op)](Context& node) {
    if (integer(node, "channels_last") == 0) return Excerpt(node, {0}).infer_as(op);
    if (const auto dims = dims_of(node, 0)) set_dims(node, 0, Dims(dims->size()));
  };
}

}  // namespace onnxfix::shapes
