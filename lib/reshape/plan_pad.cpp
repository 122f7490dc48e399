// A Pad works at any size, so only the numbers can show that its amounts were computed. One that takes an axis from 200
// to 224 may add 24 to any size, fill any size up to 224, or fill it up to a multiple of 32.

#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

/// An axis that varies, with what is added to it at the old size.
struct PaddedAxis {
  size_t axis;
  Size length;
  int64_t old_length;
  int64_t before;
  int64_t after;

  int64_t amount() const { return before + after; }
  int64_t padded() const { return old_length + amount(); }
  bool is_share() const {
    const auto is_so = [&](int64_t side) { return side == 0 || side == old_length || side == old_length / 2; };
    return std::max(before, after) > 1 && is_so(before) && is_so(after);
  }
  bool fills_up_to(int64_t unit) const { return padded() % unit == 0 && amount() < unit; }
};

/// A border for a window is meant as it stands, and so is most even padding.
bool looks_computed(const PaddedAxis& pad, const Node& node) {
  const auto has_window = [](const Use& use) {
    return use.node->is_any_of({"AveragePool", "Conv", "MaxPool", "STFT"});
  };
  if (pad.after <= pad.before + 1 && std::ranges::all_of(node.output()->uses(), has_window)) return false;
  if (pad.is_share()) return true;
  if (pad.before == pad.after) return pad.before > 1 && pad.padded() % 16 == 0;
  if (pad.amount() > 1) return true;
  const auto units = std::views::iota(std::min<int64_t>(4, pad.padded()), pad.padded());
  return pad.after == 1 && std::ranges::any_of(units, [&](int64_t unit) { return pad.fills_up_to(unit); });
}

struct PadReading {
  std::string text;
  /// All that is added to the axis.
  std::function<Size(const PaddedAxis&)> amount;
};

std::vector<PadReading> readings_of_pads(const std::vector<PaddedAxis>& pads) {
  std::vector<PadReading> readings{
      {"fill any size up to that", [](const PaddedAxis& pad) { return pad.padded() - pad.length; }}};
  if (std::ranges::all_of(pads, &PaddedAxis::is_share)) {
    readings.emplace_back("add a share of the axis", [](const PaddedAxis& pad) {
      const auto share = [&](int64_t side) {
        return side == 0 ? 0 : side == pad.old_length ? pad.length : floor_div(pad.length, 2);
      };
      return share(pad.before) + share(pad.after);
    });
  }
  for (const int64_t unit : {64, 32, 16, 8, 7, 4, 2}) {
    if (!std::ranges::all_of(pads, [&](const PaddedAxis& pad) { return pad.fills_up_to(unit); })) continue;
    readings.emplace_back(fmt::format("fill it up to a multiple of {}", unit),
                          [unit](const PaddedAxis& pad) { return ceil_div(pad.length, unit) * unit - pad.length; });
  }
  return readings;
}

/// What of the amount goes in front.
Size amount_before(const PaddedAxis& pad, const Size& amount) {
  if (pad.after == 0) return amount;
  return pad.before == pad.amount() / 2 && pad.before > 0 ? floor_div(amount, 2) : Size(pad.before);
}

}  // namespace

std::optional<Ints> baked_pads(const Node& node, TrackedSizes& sizes) {
  const std::optional<Sizes> shape = node.is("Pad") ? sizes.shape(node.input(0)) : std::nullopt;
  if (!shape) return std::nullopt;
  const auto pads = node.input(1) ? sizes.baked_list(node.input(1)) : node.attributes().optional<Ints>("pads");
  if (!node.input(3)) return pads && pads->size() == 2 * shape->size() ? pads : std::nullopt;

  const std::optional<Ints> axes = sizes.baked_list(node.input(3));
  if (!pads || !axes || pads->size() != 2 * axes->size()) return std::nullopt;
  Ints all(2 * shape->size(), 0);
  for (size_t i = 0; const size_t axis : normalize_axes(*axes, std::ssize(*shape))) {
    all[axis] = (*pads)[i];
    all[axis + shape->size()] = (*pads)[i++ + axes->size()];
  }
  return all;
}

bool plan_pad(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const std::optional<Ints> old = baked_pads(node, sizes);
  if (!old) return false;
  Sizes shape = *sizes.shape(node.input(0));
  const size_t rank = shape.size();
  std::vector<PaddedAxis> open;
  for (size_t axis = 0; axis < rank; ++axis) {
    const PaddedAxis pad{axis, shape[axis], sizes.old_size(shape[axis]), (*old)[axis], (*old)[axis + rank]};
    const bool crops = pad.before < 0 || pad.after < 0;
    if (sizes.follows_extent(pad.length) && !crops && looks_computed(pad, node)) open.push_back(pad);
  }
  if (open.empty()) return false;

  const std::vector<PadReading> computed = readings_of_pads(open);
  // Many amounts give a round number by chance, so only a later node can make another reading likely.
  std::vector<Reading> readings{{"add as much at any size"}};
  for (const PadReading& reading : computed) readings.emplace_back(reading.text);
  const std::string observation =
      fmt::format("Pad takes an axis from {} to {}", open.back().old_length, open.back().padded());
  const size_t taken = planner.ask(node, observation, readings);
  if (taken == 0) return false;
  if (!node.input(1)) return planner.give_up(node, "its pads can't be computed before opset 11");

  Sizes pads(std::from_range, *old);
  for (const PaddedAxis& pad : open) {
    const Size amount = computed[taken - 1].amount(pad);
    if (sizes.is_chosen(amount) && sizes.new_size(amount) < 0) {
      return planner.block_at_this_size(node, fmt::format("Pad fills an axis up to {}", pad.padded()));
    }
    pads[pad.axis] = amount_before(pad, amount);
    pads[pad.axis + rank] = amount - pads[pad.axis];
  }
  for (size_t axis = 0; axis < rank; ++axis) shape[axis] = shape[axis] + pads[axis] + pads[axis + rank];
  planner.edit(node, [&node, pads](SizeEmitter& emitter) {
    node.set_input(1, &emitter.list(pads));
    if (node.input(3)) node.set_input(3, nullptr);
  });
  sizes.assume(*node.output(), shape);
  return true;
}

}  // namespace onnxfix
