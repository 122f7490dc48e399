// A Slice on an axis that varies. An exporter writes a bound that was computed from the size just
// like one that the author wrote down. On an axis of 8, the end of x[:4] may have been 4, n - 4 or n // 2.

#include <limits>
#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

constexpr int64_t to_the_end = std::numeric_limits<int32_t>::max();

/// The ways to read a position, in the order in which they are offered.
enum class Anchor : uint8_t { as_written, end, other_size, proportion, middle };

std::string_view describe(Anchor anchor) {
  constexpr std::array texts{"do so at any size", "follow the length of the axis", "follow the size of another tensor",
                             "lie at a fixed share of the axis", "keep to the middle"};
  return texts.at(static_cast<size_t>(anchor));
}

/// A start or an end of a Slice that is a constant.
struct Bound {
  size_t operand;
  size_t index;
  int64_t number;
  /// Of its axis.
  Size length;
  /// What it is under each reading that makes sense for it, other than the number that it is now.
  std::map<Anchor, Size> readings;
};

/// A number of halves, thirds or quarters of the length that comes to this distance, or else one that is rounded to it.
std::optional<Size> share_of(const Size& length, int64_t old_length, int64_t distance) {
  for (const int64_t parts : {2, 3, 4}) {
    if (distance * parts % old_length == 0) return floor_div(length * (distance * parts / old_length), parts);
  }
  for (const int64_t parts : {2, 3, 4}) {
    if (distance == old_length / parts) return floor_div(length, parts);
  }
  return std::nullopt;
}

std::map<Anchor, Size> readings_of_position(int64_t position, const Size& length, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const int64_t old_length = sizes.old_size(length);
  if (position == old_length) return {{Anchor::end, to_the_end}};
  if (position == -old_length && old_length > 1) return {{Anchor::end, 0}};
  // A Slice that runs backwards ends before the first element.
  if (position == -old_length - 1) return {{Anchor::end, -to_the_end}};
  // The first element and all but the first, as for a class token, are far too common to be a coincidence.
  const int64_t distance = std::abs(position);
  if (distance <= 1 || distance > old_length || !sizes.follows_extent(length)) return {};

  std::map<Anchor, Size> readings;
  const int64_t sign = position < 0 ? -1 : 1;
  if (position > 0 && 2 * position >= old_length) readings[Anchor::end] = position - old_length;
  for (const SizeSource& source : planner.sources_with_old_size(distance)) {
    if (std::ranges::includes(sizes.origins(length), sizes.origins(source.size)) && distance > 3) {
      readings.try_emplace(Anchor::other_size, source.size * sign);
    }
  }
  if (const auto share = share_of(length, old_length, distance)) readings[Anchor::proportion] = *share * sign;
  return readings;
}

class SlicePlan {
 public:
  SlicePlan(Node& node, SizePlanner& planner) : node_(node), planner_(planner), sizes_(planner.sizes) {}

  bool plan() {
    const std::optional<Sizes> data = sizes_.shape(node_.input(0));
    const auto starts = entries(1, "starts");
    const auto ends = entries(2, "ends");
    const auto axes = known_list(3, "axes", Ints(std::from_range, std::views::iota(int64_t{0}, std::ssize(starts))));
    const auto steps = known_list(4, "steps", Ints(starts.size(), 1));
    if (!data || !axes || !steps || starts.size() != axes->size() || ends.size() != axes->size()) return false;
    axes_ = normalize_axes(*axes, std::ssize(*data));

    for (size_t i = 0; i < axes_.size(); ++i) {
      const Size& length = (*data)[axes_[i]];
      if (!sizes_.varies(length)) continue;
      add_bound(1, i, starts[i], length);
      add_bound(2, i, ends[i], length);
      if (starts[i] > 1 && ends[i] == sizes_.old_size(length) - *starts[i]) offer_center_crop(i, length);
    }
    choose_reading();
    planner_.edit_list(node_, 1, changes_[1], "starts");
    planner_.edit_list(node_, 2, changes_[2], "ends");
    return assume_result(*data, *steps);
  }

 private:
  std::vector<std::optional<int64_t>> entries(size_t operand, std::string_view attribute) {
    if (node_.input(operand)) return sizes_.baked_entries(node_.input(operand));
    return {std::from_range, node_.attributes().get<Ints>(attribute, {})};
  }

  std::optional<Ints> known_list(size_t operand, std::string_view attribute, const Ints& fallback) {
    if (node_.input(operand)) return sizes_.baked_list(node_.input(operand));
    return node_.attributes().get<Ints>(attribute, fallback);
  }

  void add_bound(size_t operand, size_t index, std::optional<int64_t> number, const Size& length) {
    if (!number || *number <= -to_the_end || *number >= to_the_end) return;
    Bound bound{operand, index, *number, length, readings_of_position(*number, length, planner_)};
    if (sizes_.follows_extent(length)) {
      bounds_.push_back(std::move(bound));
    } else if (bound.readings.contains(Anchor::end)) {
      // No sample may be left out, so there is one reading.
      changes_[operand][index] = bound.readings.at(Anchor::end);
    }
  }

  void offer_center_crop(size_t index, const Size& length) {
    for (Bound& bound : bounds_) {
      if (bound.index != index) continue;
      bound.readings[Anchor::middle] = floor_div(length + (2 * bound.number - sizes_.old_size(length)), 2);
    }
  }

  /// Where each bound lies at the new sizes.
  Ints positions(Anchor anchor) const {
    Ints found;
    for (const Bound& bound : bounds_) {
      const int64_t number =
          bound.readings.contains(anchor) ? sizes_.new_size(bound.readings.at(anchor)) : bound.number;
      const int64_t length = sizes_.new_size(bound.length);
      found.push_back(std::clamp<int64_t>(number < 0 ? number + length : number, 0, length));
    }
    return found;
  }

  /// One reading goes for all bounds, but one that lay at the very end stays there unless all are taken as written.
  void choose_reading() {
    bool reaches_end = false;
    for (Bound& bound : bounds_) {
      if (std::abs(bound.number) < sizes_.old_size(bound.length) || bound.readings.empty()) continue;
      reaches_end = true;
      for (const Anchor anchor : {Anchor::other_size, Anchor::proportion, Anchor::middle})
        bound.readings[anchor] = bound.readings[Anchor::end];
    }
    std::vector<Anchor> anchors{Anchor::as_written};
    for (const Anchor anchor : {Anchor::end, Anchor::other_size, Anchor::proportion, Anchor::middle}) {
      const auto is_same = [&](Anchor earlier) { return positions(earlier) == positions(anchor); };
      if (std::ranges::none_of(anchors, is_same)) anchors.push_back(anchor);
    }
    if (anchors.size() == 1) return;
    if (reaches_end) std::ranges::rotate(anchors, anchors.begin() + 1);

    std::vector<Reading> readings;
    for (const Anchor anchor : anchors)
      readings.emplace_back(std::string(describe(anchor)), reaches_end && anchor == Anchor::as_written);
    const auto is_open = [](const Bound& bound) { return !bound.readings.empty(); };
    const Bound& last = *std::ranges::find_if(bounds_.rbegin(), bounds_.rend(), is_open);
    const std::string observation =
        fmt::format("Slice {} at {} on an axis of {}", last.operand == 1 ? "starts" : "ends", last.number,
                    sizes_.old_size(last.length));
    const Anchor anchor = anchors[planner_.ask(node_, observation, readings)];
    for (const Bound& bound : bounds_) {
      if (bound.readings.contains(anchor)) changes_[bound.operand][bound.index] = bound.readings.at(anchor);
    }
  }

  /// A start or an end as a position from 0 to the length. Nothing if it isn't known. A Slice that runs backwards
  /// starts behind the element that its start names, and likewise for its end.
  std::optional<Size> position(size_t operand, size_t index, const Size& length, bool is_backwards) {
    std::optional<Size> bound;
    if (changes_[operand].contains(index)) {
      bound = changes_[operand].at(index);
    } else if (const auto number = entries(operand, operand == 1 ? "starts" : "ends")[index]) {
      bound = std::clamp(*number, -to_the_end, to_the_end);
    } else {
      bound = sizes_.symbolic.elements(*node_.input(operand)).at(index);
    }
    if (!bound || !sizes_.has_numbers(*bound)) return std::nullopt;

    // A bound that lies within the axis at both sizes is taken to do so at any. So is a table taken to be long enough.
    const Size from_start = (sizes_.old_size(*bound) < 0 ? length + *bound : *bound) + (is_backwards ? 1 : 0);
    if (bound->number() >= to_the_end) return length;
    if (bound->number() && *bound->number() <= -to_the_end) return 0;
    const auto is_inside = [](int64_t at, int64_t size) { return at >= 0 && at <= size; };
    const bool is_table = length.number() && !sizes_.is_chosen(*bound) && planner_.is_constant(*node_.input(0));
    const bool is_always_inside = is_inside(sizes_.old_size(from_start), sizes_.old_size(length)) &&
                                  (is_table || is_inside(sizes_.new_size(from_start), sizes_.new_size(length)));
    const bool may_be_cut = sizes_.varies(length) && bound->number() > 1 && operand == (is_backwards ? 1 : 2);
    return is_always_inside && !may_be_cut ? from_start : larger_of(smaller_of(from_start, length), 0);
  }

  /// x[:4] has 4 elements unless the axis gets shorter than that.
  bool takes_fixed_range(size_t index, const Size& length, const Size& size) {
    if (changes_[1].contains(index) || changes_[2].contains(index)) return false;
    const std::optional<int64_t> end = entries(2, "ends")[index];
    return entries(1, "starts")[index] >= 0 && end > 0 && end <= sizes_.old_size(length) &&
           sizes_.old_size(size) == sizes_.new_size(size) && sizes_.origins(size) == sizes_.origins(length);
  }

  bool assume_result(Sizes shape, const Ints& steps) {
    const bool is_edited = !changes_[1].empty() || !changes_[2].empty();
    const Sizes data = shape;
    for (size_t i = 0; i < axes_.size(); ++i) {
      const Size& length = data[axes_[i]];
      const std::optional<Size> start = position(1, i, length, steps[i] < 0);
      const std::optional<Size> end = position(2, i, length, steps[i] < 0);
      if (!start || !end || steps[i] == 0 || steps[i] < -to_the_end) {
        return is_edited && planner_.give_up(node_, "a bound or a step is not known");
      }
      Size size = steps[i] > 0 ? ceil_div(*end - *start, steps[i]) : ceil_div(*start - *end, -steps[i]);
      if (sizes_.old_size(size) < 0 || sizes_.new_size(size) < 0) size = larger_of(size, 0);
      shape[axes_[i]] = takes_fixed_range(i, length, size) ? sizes_.old_size(size) : size;
    }
    if (!is_edited && !sizes_.varies(product_of_sizes(shape)) && !sizes_.varies(node_.input(0))) return false;
    sizes_.assume(*node_.output(), shape);
    return true;
  }

  Node& node_;
  SizePlanner& planner_;
  TrackedSizes& sizes_;
  std::vector<size_t> axes_;
  std::vector<Bound> bounds_;
  /// By operand.
  std::map<size_t, std::map<size_t, Size>> changes_;
};

}  // namespace

bool plan_slice(Node& node, SizePlanner& planner) { return SlicePlan(node, planner).plan(); }

}  // namespace onnxfix
