// A Reshape keeps the elements in row-major order. So a size that varies is a span of positions, with a known number of
// positions before it, and the old numbers show which axis of the result holds it:
//
//   [batch=1, 6, 4] -> [1, 24]      Nothing comes before it, so it lies in axis 0.
//   [2, seq=5, 4]   -> [10, 4]      Two positions come before it, so it lies in axis 0, which is 2*seq.
//   [h*w=49, 8]     -> [7, 7, 8]    The axis was merged from h and w, and they part again.
//   [seq=6, 4]      -> [2, 3, 4]    It is spread over two axes, and this node doesn't say which of them grows.
//
// Every entry of the target then gets the size that belongs there. A -1 thus never takes up the growth of another axis.

#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

/// A factor of the input's shape that is not a number.
struct Span {
  Size size;
  /// At the old sizes: the product of all factors before it, and its own size.
  int64_t offset;
  int64_t length;
  size_t input_axis;
};

class ReshapePlan {
 public:
  ReshapePlan(Node& node, SizePlanner& planner, Sizes input, Shape old_result, Ints old_target)
      : node_(node),
        planner_(planner),
        sizes_(planner.sizes),
        input_(std::move(input)),
        old_result_(std::move(old_result)),
        old_target_(std::move(old_target)),
        baked_(sizes_.baked_entries(node.input(1))),
        factors_(old_result_.size()) {
    for (const int64_t size : old_result_) offsets_.push_back(offsets_.back() * size);
    filled_ = offsets_;
  }

  bool plan() {
    const bool is_placed = std::ranges::all_of(spans(), [&](const Span& span) { return place(span); });
    for (size_t axis = 0; is_placed && axis < factors_.size(); ++axis) fill_up_to(axis, offsets_[axis + 1]);
    const Sizes meant(std::from_range, factors_ | std::views::transform(product_of_sizes));
    if (!is_placed || contradicts_computed_entries(meant)) {
      // A target that is computed from shapes was written for any size.
      if (std::ranges::contains(baked_, std::optional<int64_t>()) && works_unedited()) return true;
      return planner_.block(node_, "Reshape can't keep the axes of {} apart in {}", sizes_.at_old.type(*node_.input(0)),
                            to_string(old_result_));
    }
    // Models pad an axis to fill windows of a fixed size, but not to get a fixed number of parts.
    if (indivisible_ && outer_grows_ == false) return planner_.block(node_, "{}", *indivisible_);
    if (indivisible_) return planner_.block_at_this_size(node_, *indivisible_);

    edit_target(meant);
    sizes_.assume(*node_.output(), meant);
    for (size_t axis = 0; axis < factors_.size(); ++axis) sizes_.set_factors(*node_.output(), axis, factors_[axis]);
    return true;
  }

 private:
  std::vector<Span> spans() {
    std::vector<Span> found;
    int64_t offset = 1;
    for (size_t axis = 0; axis < input_.size(); ++axis) {
      for (const Size& factor : sizes_.factors(*node_.input(0), axis)) {
        const int64_t length = sizes_.old_size(factor);
        if (!factor.number()) found.push_back({factor, offset, length, axis});
        offset *= length;
      }
    }
    return found;
  }

  /// Whether the positions from `begin` to `end` can be the next factor of this axis.
  bool fits(size_t axis, int64_t begin, int64_t end) const {
    return begin % filled_[axis] == 0 && end % begin == 0 && offsets_[axis + 1] % end == 0;
  }

  void fill_up_to(size_t axis, int64_t offset) {
    if (offset > filled_[axis]) factors_[axis].emplace_back(offset / filled_[axis]);
    filled_[axis] = offset;
  }

  void append(size_t axis, int64_t begin, int64_t end, const Size& size) {
    fill_up_to(axis, begin);
    factors_[axis].push_back(size);
    filled_[axis] = end;
    last_axis_ = axis;
  }

  bool place(const Span& span) {
    const int64_t end = span.offset * span.length;
    std::vector<size_t> axes;
    for (size_t axis = last_axis_; axis < old_result_.size(); ++axis) {
      if (std::max(offsets_[axis], span.offset) < std::min(offsets_[axis + 1], end)) axes.push_back(axis);
    }
    if (span.length == 1) axes.append_range(axis_for_unit(span));
    if (axes.empty()) return false;

    const size_t growing = axes.size() == 1 ? axes.front() : growing_axis(span, axes);
    for (const size_t axis : axes) {
      const int64_t from = std::max(offsets_[axis], span.offset);
      const int64_t to = std::min(offsets_[axis + 1], end);
      if (!fits(axis, from, to)) return false;
      append(axis, from, to, axis == growing ? part_of(span, span.length / (to / from)) : Size(to / from));
    }
    return true;
  }

  Size part_of(const Span& span, int64_t divisor) {
    is_spread_ = is_spread_ || divisor > 1;
    if (sizes_.new_size(span.size) % divisor != 0) {
      indivisible_ =
          fmt::format("Reshape needs a multiple of {} where the axis of {} would have {}", divisor, span.length,
                      sizes_.is_chosen(span.size) ? std::to_string(sizes_.new_size(span.size)) : "any size");
    }
    return floor_div(span.size, divisor);
  }

  /// A span of length 1 takes no room, so it can lie in any axis that touches its place. Gives that axis, or none.
  std::vector<size_t> axis_for_unit(const Span& span) {
    std::vector<size_t> axes;
    for (size_t axis = last_axis_; axis < old_result_.size(); ++axis) {
      if (fits(axis, span.offset, span.offset)) axes.push_back(axis);
    }
    if (axes.empty()) return {};
    const size_t best = *std::ranges::max_element(axes, {}, [&](size_t axis) { return evidence_for(span, axis); });
    if (sizes_.follows_extent(span.size) && may_lie_elsewhere(span, best)) {
      planner_.suspect(node_, fmt::format("Reshape makes {} of an axis that was 1", to_string(old_result_)));
    }
    return {best};
  }

  /// The signs that a span of length 1 lies in an axis, from the strongest to the weakest.
  struct Evidence {
    bool is_computed_from_it;
    bool is_alone;
    /// These two count only if it is alone there.
    bool stood_there_earlier;
    bool keeps_its_axis;
    bool is_minus_one;
    bool leads;

    auto operator<=>(const Evidence&) const = default;
  };

  bool is_vacant(size_t axis) const { return old_result_[axis] == 1 && factors_[axis].empty(); }

  Evidence evidence_for(const Span& span, size_t axis) {
    const bool stood_there = std::ranges::any_of(sizes_.sources(), [&](const SizeSource& source) {
      return source.size == span.size && source.rank == old_result_.size() && source.axis == axis;
    });
    // A batch is the outer part of batch*heads, but is no part of the features.
    const bool leads = span.offset == offsets_[axis] && (axis + 1 < old_result_.size() || axis == 0);
    return {.is_computed_from_it = is_computed_from(axis, span),
            .is_alone = is_vacant(axis),
            .stood_there_earlier = is_vacant(axis) && stood_there,
            .keeps_its_axis = is_vacant(axis) && axis == span.input_axis,
            .is_minus_one = old_target_[axis] == -1,
            .leads = leads};
  }

  /// An optimizer turns a Transpose that only moves an axis of 1 into a Reshape: [1, seq=1, 8] -> [1, 2, seq=1, 4].
  /// A batch needs no such care, since it is verified against its samples.
  bool may_lie_elsewhere(const Span& span, size_t axis) {
    const Evidence evidence = evidence_for(span, axis);
    if (!baked_[axis] || evidence.is_computed_from_it || evidence.stood_there_earlier || evidence.keeps_its_axis)
      return false;
    const auto is_other = [&](size_t other) { return other != axis && is_vacant(other); };
    return std::ranges::any_of(std::views::iota(size_t{0}, old_result_.size()), is_other);
  }

  bool is_computed_from(size_t axis, const Span& span) {
    if (baked_[axis]) return baked_[axis] == 0 && axis == span.input_axis;
    const std::optional<Size> entry = sizes_.symbolic.elements(*node_.input(1)).at(axis);
    const auto origins = sizes_.origins(entry.value_or(0));
    return !origins.empty() && std::ranges::includes(origins, sizes_.origins(span.size));
  }

  /// Of the axes over which a span is spread. Windows of a fixed size are common, and a fixed number of them is rare.
  size_t growing_axis(const Span& span, const std::vector<size_t>& axes) {
    for (const size_t axis : axes) {
      if (!baked_[axis]) return axis;
    }
    for (const size_t axis : axes) {
      if (baked_[axis] == -1 && factors_[axis].empty()) return axis;
    }
    if (!outer_grows_ && sizes_.varies(span.size)) {
      const std::string observation = fmt::format("Reshape cuts an axis of {} into parts", span.length);
      outer_grows_ = planner_.ask(node_, observation, {{"keep the size of the parts"}, {"keep their number"}}) == 0;
    }
    return outer_grows_.value_or(true) ? axes.front() : axes.back();
  }

  bool contradicts_computed_entries(const Sizes& meant) {
    const std::optional<Ints> target = sizes_.at_new.ints(node_.input(1));
    for (size_t axis = 0; axis < meant.size(); ++axis) {
      if (baked_[axis]) continue;
      if (!target || ((*target)[axis] > 0 && (*target)[axis] != sizes_.new_size(meant[axis]))) return true;
    }
    return false;
  }

  bool works_unedited() {
    const std::optional<Shape> result = sizes_.at_new.type(*node_.output()).static_shape();
    if (sizes_.at_new.conflict(node_)) return false;
    return !result || element_count(*result) == sizes_.new_size(product_of_sizes(input_));
  }

  bool copies(size_t axis, const Sizes& meant) const { return axis < input_.size() && input_[axis] == meant[axis]; }

  /// Each entry that must change gets the simplest form that will do: 0, then -1, then the size itself.
  void edit_target(const Sizes& meant) {
    std::vector<size_t> stale;
    for (size_t axis = 0; axis < meant.size(); ++axis) {
      const bool is_open = !baked_[axis] || baked_[axis] == -1 || (baked_[axis] == 0 && copies(axis, meant));
      const bool copies_other = baked_[axis] == 0 && sizes_.varies(input_.at(axis));
      if (!is_open && (sizes_.varies(meant[axis]) || copies_other)) stale.push_back(axis);
    }
    if (stale.empty()) return;

    // A size that can't be divided must make the node fail, and a -1 could make up for the remainder.
    const auto minus_one = std::ranges::find(baked_, std::optional<int64_t>(-1));
    if (is_spread_ && minus_one != baked_.end()) stale.push_back(static_cast<size_t>(minus_one - baked_.begin()));
    bool may_use_minus_one = !is_spread_ && !std::ranges::contains(old_target_, -1);
    std::map<size_t, Size> changes;
    for (const size_t axis : stale) {
      changes[axis] = copies(axis, meant) ? 0 : std::exchange(may_use_minus_one, false) ? -1 : meant[axis];
    }
    planner_.edit_list(node_, 1, changes);
    if (node_.attributes().flag("allowzero")) {
      planner_.edit(node_, [&node = node_](SizeEmitter&) { node.erase_attribute("allowzero"); });
    }
  }

  Node& node_;
  SizePlanner& planner_;
  TrackedSizes& sizes_;
  const Sizes input_;
  const Shape old_result_;
  const Ints old_target_;
  const std::vector<std::optional<int64_t>> baked_;
  /// For each axis of the result, the product of the old sizes before it. The last entry is that of all.
  Ints offsets_{1};

  /// What has been placed in each axis of the result so far, and the offset up to which that reaches.
  std::vector<Sizes> factors_;
  Ints filled_;
  size_t last_axis_ = 0;
  bool is_spread_ = false;
  std::optional<bool> outer_grows_;
  std::optional<std::string> indivisible_;
};

}  // namespace

bool plan_reshape(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const std::optional<Sizes> input = sizes.shape(node.input(0));
  const std::optional<Shape> result = sizes.at_old.type(*node.output()).static_shape();
  const std::optional<Ints> target = sizes.at_old.ints(node.input(1));
  if (!sizes.varies(node.input(0)) || !result || !target || target->size() != result->size()) return false;
  const int64_t count = element_count(*result);
  if (count == 0 || count != sizes.old_size(product_of_sizes(*input))) return false;
  return ReshapePlan(node, planner, *input, *result, *target).plan();
}

/// Flatten needs no edit, but a later Reshape may part the axes that it merges.
bool plan_flatten(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  const auto rank = std::ssize(*sizes.shape(node.input(0)));
  const auto split = node.attributes().get<int64_t>("axis", 1);
  std::array<Sizes, 2> factors;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const bool is_in_front = axis < (split < 0 ? split + rank : split);
    factors[is_in_front ? 0 : 1].append_range(sizes.factors(*node.input(0), static_cast<size_t>(axis)));
  }
  for (const size_t axis : {0, 1}) sizes.set_factors(*node.output(), axis, factors[axis]);
  return false;
}

bool plan_squeeze(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  const Sizes input = *sizes.shape(node.input(0));
  const std::optional<Ints> axes =
      node.input(1) ? sizes.at_old.ints(node.input(1)) : node.attributes().optional<Ints>("axes");
  if (node.input(1) && !axes) return false;

  const std::vector<size_t> listed = normalize_axes(axes.value_or(Ints{}), std::ssize(input));
  Sizes result;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const bool is_removed = axes ? std::ranges::contains(listed, axis) : sizes.old_size(input[axis]) == 1;
    if (!is_removed) result.push_back(input[axis]);
    if (is_removed && sizes.varies(input[axis])) {
      return planner.block(node, "Squeeze removes axis {}, which would no longer be 1", axis);
    }
  }
  sizes.assume(*node.output(), result);
  return true;
}

}  // namespace onnxfix
