// Split, Gather and TopK on an axis that varies. As with Slice, their constants may have been computed from its size.

#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

/// Parts that were joined and are now split again have their own sizes back. Nothing unless those add up.
std::optional<Sizes> parts_seen_before(const Ints& lengths, const Size& whole, SizePlanner& planner) {
  Sizes parts;
  Size sum;
  for (const int64_t length : lengths) {
    const std::vector<SizeSource> sources = planner.sources_with_old_size(length);
    const auto is_part = [&](const SizeSource& source) { return (sum + source.size).is_at_most(whole); };
    const auto source = std::ranges::find_if(sources, is_part);
    parts.push_back(source == sources.end() ? Size(length) : source->size);
    sum = sum + parts.back();
  }
  return sum == whole ? std::optional(parts) : std::nullopt;
}

/// Either all parts grow alike, or one takes what the others leave.
Sizes choose_parts(const Node& node, const Ints& lengths, const Size& whole, SizePlanner& planner) {
  constexpr size_t most_offered = 3;
  const int64_t old_whole = planner.sizes.old_size(whole);
  std::vector<Sizes> choices(1);
  for (const int64_t length : lengths) choices[0].push_back(floor_div(whole * length, old_whole));
  choices[0].back() =
      whole - std::ranges::fold_left(std::span(choices[0]).first(lengths.size() - 1), Size(), std::plus{});
  if (lengths.size() == 1 || !planner.sizes.follows_extent(whole)) return choices[0];

  const bool are_equal = std::ranges::count(lengths, lengths[0]) == std::ssize(lengths);
  std::vector<Reading> readings{{.text = "let all parts grow alike", .is_guess = !are_equal}};
  std::vector<size_t> by_length(std::from_range, std::views::iota(size_t{0}, lengths.size()));
  std::ranges::stable_sort(by_length, std::greater{}, [&](size_t part) { return lengths[part]; });
  for (const size_t part : by_length | std::views::take(most_offered)) {
    choices.emplace_back(std::from_range, lengths)[part] = whole - (old_whole - lengths[part]);
    readings.emplace_back(fmt::format("let part {} take the rest", part));
  }
  if (!are_equal) {
    std::swap(choices[0], choices[1]);
    std::swap(readings[0], readings[1]);
  }
  return choices[planner.ask(node, fmt::format("Split cuts an axis of {} into {}", old_whole, to_string(lengths)),
                             readings)];
}

/// Before opset 13 the lengths are an attribute, which can't be computed.
void replace_with_slices(Node& node, size_t axis, const Sizes& parts, SizeEmitter& emitter) {
  Operands slices;
  Size start;
  for (const Size& part : parts) {
    const Operands inputs{node.input(0), emitter.size(start), emitter.size(start + part),
                          emitter.size(static_cast<int64_t>(axis))};
    slices.emplace_back(emitter.emit()("Slice", inputs));
    start = start + part;
  }
  emitter.rewriter.replace(node, slices);
}

}  // namespace

bool plan_split(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  Sizes shape = *sizes.shape(node.input(0));
  const size_t axis = normalize_axes({node.attributes().get<int64_t>("axis", 0)}, std::ssize(shape)).front();
  const auto lengths = node.input(1) ? sizes.baked_list(node.input(1)) : node.attributes().optional<Ints>("split");
  if (!sizes.varies(shape[axis])) return false;
  if (!lengths || lengths->empty()) {
    const bool unbinds = !node.input(1) && sizes.old_size(shape[axis]) == std::ssize(node.outputs());
    if (unbinds)
      planner.suspect(node, fmt::format("Split has an output for each of {} positions", node.outputs().size()));
    return false;
  }

  const std::optional<Sizes> known = parts_seen_before(*lengths, shape[axis], planner);
  const Sizes parts = known ? *known : choose_parts(node, *lengths, shape[axis], planner);
  const auto is_empty = [&](const Size& part) { return sizes.new_size(part) < 0; };
  if (std::ranges::any_of(parts, is_empty)) {
    return planner.block_at_this_size(node, "the axis would be too short for this Split");
  }
  if (node.opset() < 10) return planner.give_up(node, "its lengths can't be computed before opset 10");
  planner.edit(node, [&node, axis, parts](SizeEmitter& emitter) {
    if (node.input(1)) {
      node.set_input(1, &emitter.list(parts));
    } else {
      replace_with_slices(node, axis, parts, emitter);
    }
  });
  for (const auto [output, part] : std::views::zip(node.outputs(), parts)) {
    shape[axis] = part;
    if (output) sizes.assume(*output, shape);
  }
  return true;
}

bool plan_gather(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  const Sizes data = *sizes.shape(node.input(0));
  const size_t axis = normalize_axes({node.attributes().get<int64_t>("axis", 0)}, std::ssize(data)).front();
  const std::optional<Tensor> indices =
      sizes.follows_extent(data[axis]) ? planner.content(*node.input(1)) : std::nullopt;
  if (!indices && sizes.follows_extent(data[axis])) look_for_old_sizes(node, planner);
  if (!indices || indices->size() == 0) return false;

  const int64_t length = sizes.old_size(data[axis]);
  const auto [lowest, highest] = std::ranges::minmax(indices->ints());
  const int64_t farthest = std::max(highest, -(lowest + 1));
  const bool is_last = highest == length - 1;
  if (indices->size() == 1 && (is_last ? highest > 0 : highest > 1 && highest == length / 2)) {
    const std::string observation = fmt::format("Gather takes position {} of {}", highest, length);
    if (planner.ask(node, observation,
                    {{is_last ? "mean the last" : "mean the middle"}, {"do so at any size", true}}) != 0)
      return false;
    const Size position = is_last ? Size(-1) : floor_div(data[axis], 2);
    planner.edit(node, [&node, position, old = *indices](SizeEmitter& emitter) {
      node.set_input(1, &emitter.like(position, old));
    });
  } else if ((farthest > 1 && 2 * farthest >= length - 1) || (length > 1 && indices->size() >= length)) {
    planner.suspect(node, fmt::format("Gather takes fixed positions on an axis of {}", length));
  }
  return false;
}

/// A sort is exported as a TopK that takes the whole axis.
bool plan_top_k(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  Sizes shape = *sizes.shape(node.input(0));
  Size& length = shape[normalize_axes({node.attributes().get<int64_t>("axis", -1)}, std::ssize(shape)).front()];
  const int64_t old = sizes.old_size(length);
  const Ints k =
      node.input(1) ? sizes.baked_list(node.input(1)).value_or(Ints{}) : Ints{node.attributes().get<int64_t>("k", 0)};
  const bool takes_all = k == Ints{old};
  if (!sizes.follows_extent(length) || (!takes_all && k != Ints{old / 2}) || k[0] < 2) return false;

  const std::vector<Reading> readings{{takes_all ? "sort the whole axis" : "take half"}, {"do so at any size", true}};
  if (planner.ask(node, fmt::format("TopK takes {} of {}", k[0], old), readings) != 0) return false;
  if (!node.input(1)) return planner.give_up(node, "'k' can't be computed before opset 10");
  if (!takes_all) length = floor_div(length, 2);
  planner.edit_list(node, 1, {{0, length}});
  for (const Value* output : node.outputs()) {
    if (output) sizes.assume(*output, shape);
  }
  return true;
}

}  // namespace onnxfix
