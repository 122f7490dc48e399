// Hand-written exporters pass on a framework's short forms, which ONNX doesn't have. For a 2-D convolution:
//
//   strides = [2]            means      [2, 2]
//   pads = [1, 2]            means      [1, 2, 1, 2]
//   strides = [1, 1, 2, 2]   means      [2, 2]
//
// But strides = [1, 1, 2, 1] is [2, 1] in the order NCHW, and [1, 2] in TensorFlow's NHWC, so that is a guess.

#include <array>
#include <ranges>

#include "conv_weight.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// One number for each spatial axis: from one for all, or from a list that has the batch and channel axes too.
std::optional<Ints> per_axis(const Ints& given, size_t axes, int64_t neutral) {
  if (given.size() == axes) return given;
  if (given.size() == axes + 2 && given[0] == neutral && given[1] == neutral)
    return Ints(given.begin() + 2, given.end());
  const int64_t first = given.empty() ? neutral : given[0];
  return std::ranges::count(given, first) == std::ssize(given) ? std::optional(Ints(axes, first)) : std::nullopt;
}

/// All begins, then all ends.
std::optional<Ints> both_sides(const Ints& given, size_t axes) {
  const bool has_ends = given.size() == 2 * (axes + 2);
  const auto middle = given.begin() + std::ssize(given) / 2;
  auto begins = per_axis(has_ends ? Ints(given.begin(), middle) : given, axes, 0);
  const auto ends = has_ends ? per_axis(Ints(middle, given.end()), axes, 0) : begins;
  // Four numbers for a 1-D op could be two axes' begins and ends just as well.
  if (!begins || !ends || (given.size() > axes && !has_ends && std::ranges::max(given) > 0)) return std::nullopt;
  begins->append_range(*ends);
  return begins;
}

/// The spatial part of a list that has the batch axis first and the channels last, if it can be one.
std::optional<Ints> channels_last(const Ints& given, size_t axes, int64_t neutral) {
  if (given.size() != axes + 2 || given.front() != neutral || given.back() != neutral) return std::nullopt;
  return Ints(given.begin() + 1, given.end() - 1);
}

/// Whether one of the node's lists can only be in the order NCHW, which the others then are too.
bool shows_channels_first(const Node& node, size_t axes) {
  return std::ranges::any_of(std::array{"kernel_shape", "strides", "dilations"}, [&](const char* name) {
    const Ints given = node.attributes().get<Ints>(name, {});
    return given.size() == axes + 2 && given[0] == 1 && given[1] == 1 && given.back() != 1;
  });
}

/// Pads for all axes may also be channels-last, or pairs of begin and end. Each of those orders has a channel's pad
/// in one of the two places where ONNX has the last axis's, so numbers in both rule them out.
bool has_one_order(const Ints& pads, size_t axes) {
  if (pads.size() != 2 * (axes + 2) || std::ranges::max(pads) == 0) return true;
  return pads[axes + 1] != 0 && pads.back() != 0 && (pads[2] != 0 || pads[3] != 0);
}

void add_batch_axis(Node& node, const Type& x, Rewriter& rewriter) {
  rewriter.report(node, "{} needs a batch axis, which {} lacks", node.op(), x).fix([&] {
    const Attributes first{{"axes", Ints{0}}};
    node.set_input(0, &rewriter.before(node)("Unsqueeze", {node.input(0)}, first));
    for (Value* output : node.outputs()) {
      if (output) rewriter.replace(*output, rewriter.after(*output)("Squeeze", {output}, first));
    }
  });
}

void match_rank(Node& node, Rewriter& rewriter) {
  if (!node.input(0)) return;
  const Type x = rewriter.analysis.type(*node.input(0));
  const Type weight = conv_weight(node) ? rewriter.analysis.type(*conv_weight(node)) : Type{};
  const Ints kernel = node.attributes().get<Ints>("kernel_shape", {});
  const int64_t kernel_rank = weight.dims ? *weight.rank() - 2 : std::ssize(kernel);
  if (kernel_rank > 0 && x.rank() == kernel_rank + 1) {
    const int64_t groups = node.attributes().get<int64_t>("group", 1);
    const auto channels = node.is("ConvTranspose") ? weight.size(0) : weight.size(1);
    const int64_t divisor = node.is("ConvTranspose") ? 1 : std::max<int64_t>(groups, 1);
    if (!channels || !x.size(0) || *x.size(0) / divisor == channels) add_batch_axis(node, x, rewriter);
    return;
  }
  const int64_t rank = x.rank().value_or(weight.rank().value_or(0));
  if (rank < 3 || weight.rank().value_or(rank) != rank) return;

  const auto axes = static_cast<size_t>(rank - 2);
  const bool channels_first = shows_channels_first(node, axes);
  for (const std::string name : {"kernel_shape", "strides", "dilations", "pads", "output_padding"}) {
    const auto given = node.attributes().optional<Ints>(name);
    if (!given || given->size() == (name == "pads" ? 2 * axes : axes)) continue;
    std::optional<Ints> meant =
        name == "pads" ? both_sides(*given, axes) : per_axis(*given, axes, name != "output_padding");
    std::optional<Ints> rival =
        channels_first || name == "pads" ? std::nullopt : channels_last(*given, axes, name != "output_padding");
    if (const auto shape = weight.static_shape(); shape && name == "kernel_shape") {
      rival = meant.emplace(shape->begin() + 2, shape->end());
    } else if (name == "kernel_shape" && given->empty()) {
      continue;
    }
    if (!meant) continue;
    Report report = rewriter.report(node, "{} {} has the wrong length for {} spatial axes, and means {}", name,
                                    to_string(*given), axes, to_string(*meant));
    if (rival && rival != meant) {
      report.help("in TensorFlow's order it means {}", to_string(*rival)).guess(2, [&](size_t choice) {
        node.set_attribute(name, choice == 0 ? *meant : *rival);
      });
      continue;
    }
    if (name == "pads" && !has_one_order(*given, axes)) report.unsafe().help("TensorFlow lists them in another order");
    report.fix([&] { node.set_attribute(name, *meant); });
  }
}

}  // namespace

extern const Rule conv_pool_attributes{
    .name = "conv-pool-attributes",
    .summary =
        "The lists of a convolution or a pool don't have the length that its rank calls for, or its input has no "
        "batch axis.",
    .symptom =
        "Attribute strides has incorrect size\nAttribute pads has incorrect size\n"
        "Attribute kernel_shape has incorrect size",
    .remedy =
        "Repeat a single number, mirror pads of half the length, and drop the entries for batch and channels. Put "
        "an unbatched input between Unsqueeze and Squeeze. A list that may be channels-last just as well is a guess.",
    .meaning = Meaning::supplied,
    .ops = {"Conv", "ConvInteger", "ConvTranspose", "QLinearConv", "MaxPool", "AveragePool", "LpPool"},
    .on_node = match_rank};

}  // namespace onnxfix
