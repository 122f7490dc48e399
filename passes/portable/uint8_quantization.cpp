
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The same numbers as int8, 128 lower.
Tensor lowered_by_128(const Tensor& tensor) {
  Tensor moved = Tensor::uninitialized(int8, tensor.shape());
  std::ranges::transform(tensor.values<uint8_t>(), moved.mutable_values<int8_t>().begin(),
                         [](uint8_t number) { return static_cast<int8_t>(number - 128); });
  return moved;
}

std::optional<Tensor> zero_point(const Node& node, Analysis& analysis) {
  if (node.input(2)) return analysis.constant(*node.input(2));
  return analysis.type(*node.input(1)).static_shape().transform([](const Shape& shape) {
    return Tensor(uint8, shape);
  });
}

void make_signed(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  if (analysis.conflict(node) || analysis.element(*node.input(0)) != uint8) return;
  const Node* quantizer = node.input(0)->producer();
  if (quantizer && (!quantizer->is("QuantizeLinear") || analysis.conflict(*quantizer))) quantizer = nullptr;
  const auto zero = zero_point(node, analysis);
  const auto source = quantizer ? zero_point(*quantizer, analysis) : analysis.constant(*node.input(0));
  if (!zero || !source) return;
  rewriter.report(node, "{} rules out uint8, so it is quantized to int8", *rewriter.target.who_lacks(uint8)).fix([&] {
    Emitter emit = rewriter.before(node);
    Value* numbers = &emit.constant(lowered_by_128(*source));
    if (quantizer) {
      Attributes attributes = quantizer->attributes();
      attributes.erase("output_dtype");
      numbers = &emit("QuantizeLinear", {quantizer->input(0), quantizer->input(1), numbers}, attributes);
    }
    node.set_inputs({numbers, node.input(1), &emit.constant(lowered_by_128(*zero))});
  });
}

}  // namespace

extern const Rule uint8_quantization{
    .name = "uint8-quantization",
    .summary = "--without or the target rules out uint8, and QuantizeLinear and DequantizeLinear use it.",
    .symptom = "Unsupported ONNX data type: UINT8 (2)",
    .remedy = "Quantize to int8, with each zero point 128 lower. That is exact.",
    .phase = Phase::conversions,
    .wanted =
        [](const Conversions& conversions) {
          return conversions.target().who_lacks(uint8) && !conversions.target().who_lacks(int8);
        },
    .ops = {"DequantizeLinear"},
    .on_node = make_signed};

}  // namespace onnxfix
