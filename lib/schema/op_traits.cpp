#include "schema/op_traits.h"

#include <ranges>

#include "base/flat_map.h"
#include "ir/model.h"

namespace onnxfix {
namespace {

/// Ops that have the same traits and operands. Each op stands in one row, and a test demands a row for every op.
struct TraitRow {
  /// Separated by spaces.
  std::string_view ops;
  Trait traits = Trait::none;
  std::vector<Role> roles;
};

std::vector<TraitRow> standard_rows() {
  using enum Trait;
  using enum Role;
  return {
      // Moving elements
      {"Concat Crop DepthToSpace Flatten Identity SpaceToDepth Transpose", moves},
      {"CenterCropPad Expand Reshape Split SplitToSequence Tile", moves, {data, shape}},
      {"Squeeze Unsqueeze", moves, {data, axes}},
      {"Slice", moves, {data, bound, bound, axes, shape}},
      {"DynamicSlice", moves, {data, bound, bound, axes}},
      {"Pad", moves, {data, shape, data, axes}},
      {"Trilu", moves, {data, bound}},
      {"Gather GatherElements GatherND ReverseSequence Scatter", moves, {data, indices}},
      {"TensorScatter", moves, {data, data, indices}},
      {"OneHot", moves, {indices, shape}},
      {"Compress", moves, {data, option}},
      {"Where", moves | broadcasts, {option}},
      // These two can also add or multiply, by their attribute `reduction`.
      {"ScatterElements ScatterND", none, {data, indices}},
      {"MaxUnpool", none, {data, indices, shape}},

      // Sequences, optionals and control flow
      {"ConcatFromSequence Optional OptionalGetElement SequenceConstruct", moves},
      {"SequenceAt SequenceErase", moves, {data, indices}},
      {"SequenceInsert", moves, {data, data, indices}},
      {"OptionalHasElement SequenceEmpty SequenceLength SequenceMap Scan"},
      {"If", none, {option}},
      {"Loop", none, {option, option}},

      // Comparing
      {"Greater GreaterOrEqual Less LessOrEqual Max Min", orders | broadcasts},
      {"ArgMax ArgMin GlobalMaxPool MaxPool Relu Unique", orders},
      {"Clip", orders, {data, bound, bound}},
      {"TopK", orders | jumps, {data, shape}},
      {"Equal", matches | broadcasts},
      {"NonZero", matches},
      {"Hardmax IsInf IsNaN"},

      // Arithmetic
      {"Add Mul Sub", wraps | modular | broadcasts},
      {"BitwiseNot Neg", wraps | modular},
      {"Einsum MatMul", wraps | modular | contracts},
      {"CumProd CumSum", wraps | modular, {data, axes}},
      {"BitShift Div Pow", wraps | broadcasts},
      {"Abs", wraps},
      {"Gemm", wraps | contracts},
      {"Mod", jumps | broadcasts},
      {"Ceil Floor Round Sign", jumps},
      {"And BitwiseAnd BitwiseOr BitwiseXor Mean Or StringConcat Sum Xor", broadcasts},
      {"Cos Erf Sigmoid Sin Softmax Tanh", bounded},
      {"Acos Acosh Asin Asinh Atan Atanh Cosh Det Exp Log Not Reciprocal Sinh Sqrt Tan"},
      {"BitCast Cast CastLike"},

      // Reductions
      {"ReduceMax ReduceMin", reduces | orders, {data, axes}},
      {"ReduceProd ReduceSum", reduces | wraps | modular, {data, axes}},
      {"ReduceSumSquare", reduces | wraps | modular | squares, {data, axes}},
      {"ReduceL1", reduces | wraps, {data, axes}},
      {"ReduceL2", reduces | squares, {data, axes}},
      {"ReduceLogSum ReduceLogSumExp ReduceMean", reduces, {data, axes}},

      // Making tensors
      {"Constant"},
      {"EyeLike Shape Size", reads_shape},
      {"BlackmanWindow ConstantFill ConstantOfShape GivenTensorFill HammingWindow HannWindow", none, {shape}},
      {"Range", none, {shape, shape, shape}},
      {"MelWeightMatrix", none, {shape, shape, option, option, option}},
      {"Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike", random},
      {"Dropout", random, {data, option, option}},

      // Layers
      {"Affine Celu Elu Gelu HardSigmoid HardSwish ImageScaler LeakyRelu LogSoftmax Mish PRelu ParametricSoftplus "
       "Scale ScaledTanh Selu Shrink Softplus Softsign Swish ThresholdedRelu"},
      {"GlobalLpPool GroupNormalization InstanceNormalization LRN LayerNormalization LpNormalization LpPool "
       "MeanVarianceNormalization RMSNormalization SimplifiedLayerNormalization",
       squares},
      {"AveragePool BatchNormalization GlobalAveragePool"},
      {"Attention CausalConvWithState Conv ConvTranspose DeformConv LinearAttention", contracts},
      {"RotaryEmbedding", none, {data, data, data, indices}},
      {"GRU LSTM RNN", contracts, {data, data, data, data, option}},
      {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", none, {data, indices}},

      // Images, signals and text
      {"AffineGrid Upsample", none, {data, shape}},
      {"Resize", none, {data, shape, shape, shape}},
      {"Col2Im", none, {data, shape, shape}},
      {"GridSample ImageDecoder MaxRoiPool"},
      {"RoiAlign", none, {data, data, indices}},
      {"NonMaxSuppression", none, {data, data, option, option, option}},
      {"DFT", none, {data, shape, axes}},
      {"STFT", none, {data, shape, data, shape}},
      {"RegexFullMatch StringNormalizer StringSplit TfIdfVectorizer"},

      // Quantization
      {"DynamicQuantizeLinear QLinearConv QLinearMatMul QuantizeLinear", quantized | quantizes},
      {"ConvInteger DequantizeLinear MatMulInteger", quantized},
  };
}

std::vector<TraitRow> ml_rows() {
  return {
      {"ArrayFeatureExtractor", Trait::moves, {Role::data, Role::indices}},
      {"Binarizer TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor", Trait::jumps},
      {"CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer LabelEncoder LinearClassifier LinearRegressor "
       "Normalizer OneHotEncoder SVMClassifier SVMRegressor Scaler ZipMap"},
  };
}

std::vector<TraitRow> microsoft_rows() {
  using enum Trait;
  using enum Role;
  return {
      {"Attention BiasGelu FastGelu FusedConv FusedGemm FusedMatMul Gelu GemmFastGelu GroupQueryAttention "
       "MultiHeadAttention QuickGelu SkipLayerNormalization SkipSimplifiedLayerNormalization"},
      {"EmbedLayerNormalization", none, {indices, indices}},
      {"RotaryEmbedding RestorePadding", none, {data, indices}},
      {"RemovePadding", none, {data, option}},
      {"DynamicQuantizeLSTM DynamicQuantizeMatMul QGemm QLinearAdd QLinearAveragePool QLinearConcat "
       "QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax QuantizeLinear",
       quantized | quantizes},
      {"DequantizeLinear MatMulIntegerToFloat MatMulNBits QAttention", quantized},
      {"GatherBlockQuantized", quantized, {data, indices}},
  };
}

/// By domain and op type.
using TraitTable = FlatMap<std::pair<std::string_view, std::string_view>, OpTraits>;

const TraitTable& trait_table() {
  static const TraitTable table = [] {
    TraitTable all;
    const auto add = [&](std::string_view domain, const std::vector<TraitRow>& rows) {
      for (const TraitRow& row : rows) {
        for (const auto word : std::views::split(row.ops, ' ')) {
          const std::string_view op(word);
          const bool is_new = all.try_emplace({domain, op}, row.traits, row.roles).second;
          if (!is_new) throw InternalError("{} has two rows of traits", op);
        }
      }
    };
    add("", standard_rows());
    add("ai.onnx.ml", ml_rows());
    add("ai.onnx.preview", {{"FlexAttention"}});
    add("ai.onnx.preview.training", {{"Adagrad Adam Gradient Momentum"}});
    add("com.microsoft", microsoft_rows());
    return all;
  }();
  return table;
}

}  // namespace

const OpTraits* find_traits(const OpName& op) {
  const auto found = trait_table().find(TraitTable::key_type(canonical_domain(op.domain), op.type));
  return found == trait_table().end() ? nullptr : &found->second;
}

const OpTraits& traits_of(const Node& node) {
  static const OpTraits unknown;
  const OpTraits* traits = node.graph().model().find_function(node.op()) ? nullptr : find_traits(node.op());
  return traits ? *traits : unknown;
}

std::vector<OpName> ops_with_traits() {
  std::vector<OpName> ops;
  for (const auto& [domain, type] : trait_table() | std::views::keys) {
    ops.emplace_back(std::string(type), std::string(domain));
  }
  return ops;
}

}  // namespace onnxfix
