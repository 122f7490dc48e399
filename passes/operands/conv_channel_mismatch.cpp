#include "conv_weight.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The earliest value upstream that has the same number of channels.
const Value& channel_origin(const Value& x, Analysis& analysis) {
  constexpr int farthest = 100;
  const Value* value = &x;
  for (int step = 0; step < farthest && value->producer() && !value->producer()->op().type.contains("Conv"); ++step) {
    const Value* source = value->producer()->input(0);
    if (!source || analysis.type(*source).size(1) != analysis.type(x).size(1)) break;
    value = source;
  }
  return *value;
}

void check_channels(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || !conv_weight(node)) return;
  const Type x = rewriter.analysis.type(*node.input(0));
  const Type weight = rewriter.analysis.type(*conv_weight(node));
  if (x.rank() < 3 || x.rank() != weight.rank() || !x.size(1) || weight.size(1) < 1 || !weight.size(0)) return;
  const int64_t channels = *x.size(1);
  const auto groups = node.attributes().get<int64_t>("group", 1);
  const int64_t fitting = channels % *weight.size(1) == 0 ? channels / *weight.size(1) : 0;
  if (groups == fitting && groups > 0) return;

  if (groups <= 0 && fitting > 0 && *weight.size(0) % fitting == 0) {
    rewriter.report(node, "group is {}, and only {} fits {} and the weight {}", groups, fitting, x, weight).fix([&] {
      node.set_attribute("group", fitting);
    });
  } else if (node.graph().is_main()) {  // A branch may never see these shapes.
    const bool channels_last = groups > 0 && x.size(-1).value_or(0) / groups == weight.size(1);
    rewriter
        .report(node, "its input {} has {} channels since {}, but the weight {} with group {} takes {} in each group",
                x, channels, location(channel_origin(*node.input(0), rewriter.analysis)), weight, groups,
                *weight.size(1))
        .help("{}", channels_last ? "the last axis would fit, so the data may be channels-last; export it as NCHW"
                                  : "another group would only hide the fault; correct it where the channels come from");
  }
}

}  // namespace

extern const Rule conv_channel_mismatch{
    .name = "conv-channel-mismatch",
    .summary = "A convolution's input doesn't have the channels that its weight and group call for.",
    .symptom = "Input channels C is not equal to kernel channels * group. C: 1024 kernel channels: 1024 group: 0",
    .remedy = "A group of 0 is derived from the sizes. Otherwise the finding shows where the channels come from.",
    .meaning = Meaning::supplied,
    .ops = {"Conv", "ConvInteger", "QLinearConv"},
    .on_node = check_channels};

}  // namespace onnxfix
