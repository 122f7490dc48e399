//   t = Pad(x, [0, 0, 1, 1, 0, 0, 1, 1])   y = Conv(t, w)      becomes      y = Conv<pads = [1, 1, 1, 1]>(x, w)

#include "simplify/patterns.h"

namespace onnxfix {
namespace {

bool fills_with_zeros(const Node& pad, Rewriter& rewriter) {
  return pad.attributes().get<std::string>("mode", "constant") == "constant" &&
         pad.attributes().get<float>("value", 0) == 0 && (!pad.input(2) || stored_number(pad.input(2), rewriter) == 0);
}

/// What a Pad adds before each of the axes, and then after each.
std::optional<Ints> pads_of_all_axes(const Node& pad, int64_t rank, Analysis& analysis) {
  std::optional<Ints> pads = pad.input(1) ? analysis.ints(pad.input(1)) : pad.attributes().optional<Ints>("pads");
  if (!pads || !pad.input(3)) return pads;
  const std::optional<Ints> axes = analysis.ints(pad.input(3));
  if (!axes || pads->size() != 2 * axes->size()) return std::nullopt;
  Ints all(static_cast<size_t>(2 * rank), 0);
  for (size_t i = 0; i < axes->size(); ++i) {
    const int64_t axis = (*axes)[i] < 0 ? (*axes)[i] + rank : (*axes)[i];
    if (axis < 0 || axis >= rank) return std::nullopt;
    all[static_cast<size_t>(axis)] = (*pads)[i];
    all[static_cast<size_t>(axis + rank)] = (*pads)[i + axes->size()];
  }
  return all;
}

/// The same without the batch and the channels, as Conv takes them. Nothing if the Pad does more than a Conv can.
std::optional<Ints> spatial_pads(const Node& pad, int64_t rank, Analysis& analysis) {
  std::optional<Ints> pads = pads_of_all_axes(pad, rank, analysis);
  if (!pads || std::ssize(*pads) != 2 * rank || std::ranges::min(*pads) < 0) return std::nullopt;
  for (const int64_t first : {rank, int64_t{0}}) {
    const auto batch = pads->begin() + first;
    if (batch[0] != 0 || batch[1] != 0) return std::nullopt;
    pads->erase(batch, batch + 2);
  }
  return pads;
}

void take_in_pad(Node& conv, Rewriter& rewriter) {
  const Node* pad = made_only_by(conv.input(0), {"Pad"}, rewriter);
  if (!pad || !conv.output() || !is_sound(conv, rewriter) || !fills_with_zeros(*pad, rewriter)) return;
  const auto auto_pad = conv.attributes().get<std::string>("auto_pad", "NOTSET");
  const int64_t rank = rewriter.analysis.type(*conv.input(1)).rank().value_or(0);
  if (rank < 3 || !(auto_pad == "NOTSET" || (auto_pad == "VALID" && !conv.attributes().has("pads")))) return;
  std::optional<Ints> pads = spatial_pads(*pad, rank, rewriter.analysis);
  if (!pads) return;
  const Ints own = conv.attributes().get<Ints>("pads", Ints(pads->size(), 0));
  if (own.size() != pads->size()) return;
  std::ranges::transform(*pads, own, pads->begin(), std::plus{});

  rewriter.report(*pad, "{} can add these zeros itself", label(conv)).fix([&] {
    conv.set_input(0, pad->input(0));
    conv.erase_attribute("auto_pad");
    conv.set_attribute("pads", *pads);
  });
}

}  // namespace

extern const Rule pad_before_conv{.name = "pad-before-conv",
                                  .summary = "A Pad adds zeros to the spatial axes of a value that only a Conv reads.",
                                  .remedy = "Add them to the pads of the Conv.",
                                  .phase = Phase::simplification,
                                  .severity = Severity::warning,
                                  .wanted = wants_simplifying,
                                  .opt_in = OptIn::by_target,
                                  .ops = {"Conv"},
                                  .on_node = take_in_pad};

}  // namespace onnxfix
