#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Weights are quantized by output channel, and their reader says which axis that is.
std::optional<int64_t> output_channel_axis(const Node& node, int64_t rank) {
  if (!node.output() || node.output()->uses().empty()) return std::nullopt;
  const auto [reader, index] = node.output()->uses().front();
  if (node.is("QuantizeLinear") && reader->is("DequantizeLinear")) return output_channel_axis(*reader, rank);
  if (index != 1) return std::nullopt;
  if (reader->is("Conv")) return 0;
  if (reader->is("ConvTranspose")) return 1;
  if (reader->is("Gemm")) return reader->attributes().flag("transB") ? 0 : 1;
  return reader->is("MatMul") ? std::optional(rank - 1) : std::nullopt;
}

void choose_axis(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || !node.input(1) || node.opset() < 13 || node.attributes().flag("block_size")) return;
  const Type x = rewriter.analysis.type(*node.input(0));
  const Type scale = rewriter.analysis.type(*node.input(1));
  if (!x.dims || scale.rank() != 1 || scale.size(0) <= 1) return;
  const int64_t rank = *x.rank();
  const auto written = node.attributes().get<int64_t>("axis", 1);
  const int64_t axis = written < 0 ? written + rank : written;
  const bool broken = axis < 0 || axis >= rank || x.size(axis).value_or(*scale.size(0)) != scale.size(0);

  Ints others;
  for (int64_t other = 0; other < rank; ++other) {
    if (other != axis && x.size(other) == scale.size(0)) others.push_back(other);
  }
  const auto hint = output_channel_axis(node, rank);
  std::ranges::stable_partition(others, [&](int64_t other) { return other == hint; });
  const auto use_axis = [&](size_t choice) { node.set_attribute("axis", others[choice]); };

  if (broken) {
    Report report = rewriter.report(node, "its {} scales don't fit axis {} of {}", *scale.size(0), written, x);
    if (others.empty())
      report.help("no axis has that size; quantize the model again");
    else if (others.size() == 1)
      report.fix([&] { use_axis(0); });
    else
      report.help("axis {} is the likeliest of those that fit", others[0]).guess(others.size(), use_axis);
    return;
  }
  if (!rewriter.selection.has_evidence || others.empty() || (hint ? hint != others[0] : node.attributes().has("axis")))
    return;
  rewriter.report(node, "its scales fit axis {} of {} as well as axis {}", others[0], x, axis)
      .warning()
      .guess(hint ? 1 : others.size(), use_axis);
}

}  // namespace

extern const Rule qdq_axis{
    .name = "qdq-axis",
    .summary =
        "The axis of a per-channel quantizer is missing or wrong. With a square weight the model runs and is wrong.",
    .symptom = "For per axis quantization, scale must be 1D tensor with size 3",
    .remedy =
        "Take the axis whose size is that of the scales. Of several, the reader's output channels are the first "
        "guess, and test data can confirm it.",
    .meaning = Meaning::supplied,
    .ops = {"QuantizeLinear", "DequantizeLinear"},
    .on_node = choose_axis};

}  // namespace onnxfix
