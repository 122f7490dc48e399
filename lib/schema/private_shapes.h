#pragma once

// Shape inference for the ops that libonnx doesn't know. Each function does as much as the known inputs allow.

#include <onnx/defs/shape_inference.h>

#include <string>
#include <vector>

namespace onnxfix::shapes {

using Context = onnx::InferenceContext;

/// What the newest version of a standard op infers from these of the node's inputs.
onnx::InferenceFunction as_for(std::string op, std::vector<size_t> inputs);

void same(Context& node);
void layer_normalization(Context& node);
void skip_normalization(Context& node);
void embed_normalization(Context& node);
void crop(Context& node);
void fill(Context& node);
void constant_fill(Context& node);
void attention(Context& node);
void multi_head_attention(Context& node);
void group_query_attention(Context& node);
void fused_matmul(Context& node);
void matmul_n_bits(Context& node);
void gather_block_quantized(Context& node);
void quantize(Context& node);
void quantized_gemm(Context& node);
void quantized_concat(Context& node);
/// As for a standard pool, unless the channels come last.
onnx::InferenceFunction quantized_pool(std::string op);

}  // namespace onnxfix::shapes
