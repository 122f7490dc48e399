#include "schema/private_schemas.h"

#include "schema/private_shapes.h"
#include "schema/signature.h"

namespace onnxfix {
namespace {

using namespace shapes;

constexpr std::string_view floats = "T=float16,float,double";
constexpr std::string_view any_floats = "T=float16,bfloat16,float,double";
constexpr std::string_view bytes = "T=uint8,int8";
constexpr std::string_view normalization_types =
    "T=float16,bfloat16,float,double U=float,double V=float16,bfloat16,float,double";
constexpr std::string_view normalization_attributes = "axis:int=-1 epsilon:float=1e-5 stash_type:int=1";
constexpr std::string_view quantized_unary = "X:T X_scale:float X_zero_point:T? Y_scale:float Y_zero_point:T? -> Y:T";
constexpr std::string_view quantized_binary =
    "A:T A_scale:float A_zero_point:T? B:T B_scale:float B_zero_point:T? C_scale:float C_zero_point:T? -> C:T";

// clang-format off

/// In the default domain: experimental ops that ONNX removed, and what onnxruntime ran ahead of the standard.
std::vector<Signature> unofficial_ops() {
  return {
    {"Affine", "X:T -> Y:T", "alpha:float=1 beta:float=0", floats, same},
    {"ConstantFill", "input:T1? -> output:T2",
     "dtype:int=1 extra_shape:ints input_as_shape:int shape:ints value:float=0",
     "T1=float,int32,int64,bool T2=float,int32,int64,bool", constant_fill},
    {"Crop", "input:T -> output:T", "border:ints scale:ints", floats, crop},
    {"DynamicSlice", "data:T starts:Tind ends:Tind axes:Tind? -> output:T", "",
     "T=uint8,uint16,uint32,uint64,int8,int16,int32,int64,float16,float,double,string,bool,complex64,complex128 "
     "Tind=int32,int64", as_for("Slice", {0, 1, 2, 3})},
    {"GivenTensorFill", "shape:T? -> X:T", "extra_shape:ints input_as_shape:int shape:ints values:floats", floats, fill},
    {"ImageScaler", "input:T -> output:T", "bias:floats scale:float=1", floats, same},
    {"LayerNormalization", "X:T Scale:V B:V? -> Y:V Mean:U? InvStdDev:U?", normalization_attributes,
     normalization_types, layer_normalization},
    {"MeanVarianceNormalization", "input:T -> output:T", "across_channels:int=0 normalize_variance:int=1", floats, same},
    {"ParametricSoftplus", "X:T -> Y:T", "alpha:float beta:float", floats, same},
    {"Scale", "input:T -> output:T", "scale:float=1", floats, same},
    {"ScaledTanh", "input:T -> output:T", "alpha:float beta:float", floats, same},
    {"SimplifiedLayerNormalization", "X:T scale:V -> Y:V inv_std_var:U?", normalization_attributes,
     normalization_types, layer_normalization},
    {"ThresholdedRelu", "X:T -> Y:T", "alpha:float=1", floats, same},
  };
}

/// What onnxruntime's optimizer fuses a model into.
std::vector<Signature> fused_ops() {
  return {
    {"Attention",
     "input:T weights:T bias:T? mask_index:int32? past:T? attention_bias:T? past_sequence_length:int32? "
     "-> output:T present:T?",
     "do_rotary:int mask_filter_value:float num_heads:int! past_present_share_buffer:int qkv_hidden_sizes:ints "
     "rotary_embedding_dim:int scale:float unidirectional:int=0",
     "T=float16,bfloat16,float", attention},
    {"BiasGelu", "A:T B:T -> C:T", "", any_floats, same},
    {"EmbedLayerNormalization",
     "input_ids:int32 segment_ids:int32? word_embedding:T position_embedding:T segment_embedding:T? gamma:T beta:T "
     "mask:int32? position_ids:int32? -> output:T mask_index:int32? embedding_sum:T?",
     "epsilon:float=1e-12 mask_index_type:int", "T=float16,float", embed_normalization},
    {"FastGelu", "X:T bias:T? -> Y:T", "", any_floats, same},
    {"FusedConv", "X:T W:T B:T? Z:T? -> Y:T",
     "activation:string activation_params:floats auto_pad:string=NOTSET dilations:ints group:int=1 kernel_shape:ints "
     "pads:ints strides:ints", floats, as_for("Conv", {0, 1})},
    {"FusedGemm", "A:T B:T C:T? -> Y:T",
     "activation:string activation_alpha:float activation_beta:float activation_gamma:float alpha:float=1 "
     "beta:float=1 transA:int=0 transB:int=0",
     "T=float16,float,double,uint32,uint64,int32,int64", as_for("Gemm", {0, 1})},
    {"FusedMatMul", "A:T B:T -> Y:T", "alpha:float=1 transA:int=0 transB:int=0 transBatchA:int=0 transBatchB:int=0",
     any_floats, fused_matmul},
    {"Gelu", "X:T -> Y:T", "", any_floats, same},
    {"GemmFastGelu", "X:T W:T bias:T? -> Y:T", "", "T=float16,bfloat16,float", as_for("MatMul", {0, 1})},
    {"GroupQueryAttention",
     "query:T key:T? value:T? past_key:C? past_value:C? seqlens_k:int32 total_sequence_length:int32 cos_cache:T? "
     "sin_cache:T? position_ids:int64? attention_bias:T? head_sink:T? k_scale:float? v_scale:float? "
     "-> output:T present_key:C present_value:C output_qk:T?",
     "do_rotary:int k_quant_type:string=NONE kv_cache_bit_width:int kv_num_heads:int! local_window_size:int=-1 "
     "num_heads:int! qk_output:int=0 rotary_interleaved:int scale:float smooth_softmax:int=-1 softcap:float "
     "v_quant_type:string=NONE",
     "T=float16,bfloat16,float C=float16,bfloat16,float,uint8,int8,float8e4m3fn", group_query_attention},
    {"MultiHeadAttention",
     "query:T key:T? value:T? bias:T? key_padding_mask:int32? attention_bias:T? past_key:T? past_value:T? "
     "past_sequence_length:int32? cache_indirection:int32? -> output:T present_key:T? present_value:T? qk:QK?",
     "mask_filter_value:float num_heads:int! scale:float unidirectional:int=0",
     "T=float16,bfloat16,float QK=float16,bfloat16,float", multi_head_attention},
    {"QuickGelu", "X:T -> Y:T", "alpha:float=1.702", any_floats, same},
    {"RemovePadding",
     "input:T sequence_token_count:int32 -> output:T token_offset:int32 cumulated_seq_len:int32 max_seq_len:int32", "",
     "T=float16,float"},
    {"RestorePadding", "input:T token_offset:int32 -> output:T", "", "T=float16,float"},
    {"RotaryEmbedding", "input:T position_ids:int64 cos_cache:T sin_cache:T -> output:T",
     "interleaved:int is_packed_batching:int num_heads:int rotary_embedding_dim:int scale:float",
     "T=float16,bfloat16,float", same},
    {"SkipLayerNormalization",
     "input:T skip:T gamma:T beta:T? bias:T? -> output:T mean:float? inv_std_var:float? input_skip_bias_sum:T?",
     "epsilon:float=1e-12", "T=float16,bfloat16,float", skip_normalization},
    {"SkipSimplifiedLayerNormalization",
     "input:T skip:T gamma:T bias:T? -> output:T mean:float? inv_std_var:float? input_skip_bias_sum:T?",
     "epsilon:float=1e-12", "T=float16,bfloat16,float", skip_normalization},
  };
}

/// What onnxruntime's quantizer writes.
std::vector<Signature> quantized_ops() {
  return {
    {"DequantizeLinear", "x:T1 x_scale:T2 x_zero_point:T1? -> y:T2", "axis:int",
     "T1=int4,uint4,int8,uint8,int16,uint16,int32 T2=float16,float", same},
    {"DynamicQuantizeLSTM",
     "X:float W:T R:T B:float? sequence_lens:int32? initial_h:float? initial_c:float? P:float? W_scale:float "
     "W_zero_point:T R_scale:float R_zero_point:T -> Y:float? Y_h:float? Y_c:float?",
     "activation_alpha:floats activation_beta:floats activations:strings clip:float direction:string=forward "
     "hidden_size:int input_forget:int=0", bytes, as_for("LSTM", {0})},
    {"DynamicQuantizeMatMul", "A:float B:T b_scale:float b_zero_point:T? bias:float? -> Y:float", "", bytes,
     as_for("MatMul", {0, 1})},
    {"GatherBlockQuantized", "data:T1 indices:Tind scales:T2 zero_points:T1? -> output:T2",
     "bits:int=4 block_size:int=128 gather_axis:int=0 quantize_axis:int=1",
     "T1=int4,uint4,uint8 T2=float16,bfloat16,float Tind=int32,int64", gather_block_quantized},
    {"MatMulIntegerToFloat", "A:T1 B:T2 a_scale:T3 b_scale:T3 a_zero_point:T1? b_zero_point:T2? bias:T3? -> Y:T3", "",
     "T1=int8,uint8 T2=int8,uint8 T3=float16,float", as_for("MatMul", {0, 1})},
    {"MatMulNBits", "A:T1 B:uint8 scales:T1 zero_points:T3? g_idx:int32? bias:T1? -> Y:T1",
     "K:int! N:int! accuracy_level:int=0 bits:int=4 block_size:int!",
     "T1=float16,bfloat16,float T3=uint8,float16,bfloat16,float", matmul_n_bits},
    {"QAttention",
     "input:T1 weight:T2 bias:T3 input_scale:T3 weight_scale:T3 mask_index:int32? input_zero_point:T1? "
     "weight_zero_point:T2? past:T3? -> output:T3 present:T3?",
     "do_rotary:int mask_filter_value:float num_heads:int! past_present_share_buffer:int scale:float "
     "unidirectional:int=0", "T1=int8,uint8 T2=int8,uint8 T3=float16,float", attention},
    {"QGemm",
     "A:TA a_scale:float a_zero_point:TA B:TB b_scale:float b_zero_point:TB C:int32? y_scale:float? "
     "y_zero_point:TYZ? -> Y:TY", "alpha:float=1 transA:int=0 transB:int=0",
     "TA=uint8,int8 TB=uint8,int8 TYZ=uint8,int8 TY=float,uint8,int8", quantized_gemm},
    {"QLinearAdd", quantized_binary, "", bytes, as_for("Add", {0, 3})},
    {"QLinearAveragePool", quantized_unary,
     "auto_pad:string=NOTSET ceil_mode:int=0 channels_last:int=0 count_include_pad:int=0 kernel_shape:ints! pads:ints "
     "strides:ints", bytes, quantized_pool("AveragePool")},
    {"QLinearConcat", "Y_scale:float Y_zero_point:T inputs:TV* -> Y:T", "axis:int!",
     "T=uint8,int8 TV=uint8,int8,float", quantized_concat},
    {"QLinearGlobalAveragePool", quantized_unary, "channels_last:int=0", bytes, quantized_pool("GlobalAveragePool")},
    {"QLinearLeakyRelu", quantized_unary, "alpha:float=0.01", bytes, same},
    {"QLinearMul", quantized_binary, "", bytes, as_for("Mul", {0, 3})},
    {"QLinearSigmoid", quantized_unary, "", bytes, same},
    {"QLinearSoftmax", quantized_unary, "axis:int=-1 opset:int!", bytes, same},
    {"QuantizeLinear", "x:T1 y_scale:T1 y_zero_point:T2? -> y:T2", "axis:int",
     "T1=float16,float T2=int4,uint4,int8,uint8,int16,uint16", quantize},
  };
}

// clang-format on

}  // namespace

const std::vector<onnx::OpSchema>& private_schemas() {
  static const std::vector<onnx::OpSchema> schemas = [] {
    std::vector<onnx::OpSchema> all;
    for (const Signature& op : unofficial_ops()) all.push_back(make_schema("", op));
    for (const Signature& op : fused_ops()) all.push_back(make_schema("com.microsoft", op));
    for (const Signature& op : quantized_ops()) all.push_back(make_schema("com.microsoft", op));
    return all;
  }();
  return schemas;
}

}  // namespace onnxfix
