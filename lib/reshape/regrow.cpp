#include "reshape/regrow.h"

#include <fmt/ranges.h>

#include <ranges>

#include "exec/layout.h"
#include "reshape/patterns.h"

namespace onnxfix {
namespace {

using Regrown = std::expected<Builder, std::string>;

/// The search recurses, and what makes a mask or an embedding is far shorter than this.
constexpr int deepest_search = 64;

Regrown regrow_within(const Value& value, const Sizes& shape, SizePlanner& planner, int depth);

/// Plans a copy of one node that gives another shape. Each method says what the copy needs of its operands, and returns
/// false if the node can't be made to give that shape.
class NodeCopy {
 public:
  NodeCopy(const Value& value, const Sizes& shape, SizePlanner& planner, int depth)
      : node_(*value.producer()),
        planner_(planner),
        sizes_(planner.sizes),
        old_(*sizes_.shape(&value)),
        wanted_(shape),
        depth_(depth) {}

  /// Why an operand could not be regrown.
  std::optional<std::string> obstacle;

  std::optional<Builder> plan() {
    const auto is_tracked = [&](const Value* input) { return !input || sizes_.shape(input); };
    if (node_.outputs().size() > 1 || !std::ranges::all_of(node_.inputs(), is_tracked)) return std::nullopt;
    if (has_scalar_of_old_size() || !plan_operands() || obstacle) return std::nullopt;
    return [&node = node_, operands = operands_](SizeEmitter& emitter) -> Value& {
      Operands inputs(std::from_range, node.inputs());
      for (const auto& [index, build] : operands) inputs.at(index) = build(emitter);
      return emitter.emit()(node.op(), inputs, node.attributes());
    };
  }

 private:
  bool plan_operands() {
    if (node_.is("ConstantOfShape")) return take_list(0, wanted_);
    if (node_.is("Expand")) return broadcast(0) && take_list(1, wanted_);
    if (node_.is("Range")) return range();
    if (node_.is("Slice")) return slice();
    if (node_.is("Tile")) return tile();
    if (node_.is("Gather")) return gather();
    if (node_.is("Transpose")) return transpose();
    if (node_.is("Concat")) return concat();
    if (node_.is("MatMul")) return matrix_product();
    if (node_.is("Einsum")) return einsum();
    if (node_.is("Reshape")) return same_elements() && take_list(1, wanted_);
    if (node_.is_any_of({"Squeeze", "Unsqueeze"})) return same_elements();
    if (node_.is_any_of({"Abs",        "Cast",    "CastLike", "Ceil",     "Clip", "Cos",  "CumSum",
                         "Exp",        "EyeLike", "Floor",    "Identity", "Log",  "Neg",  "Not",
                         "Reciprocal", "Relu",    "Sigmoid",  "Sin",      "Sqrt", "Trilu"})) {
      return need(0, wanted_);
    }
    return has_trait(node_, Trait::broadcasts) &&
           std::ranges::all_of(std::views::iota(size_t{0}, node_.inputs().size()),
                               [&](size_t i) { return broadcast(i); });
  }

  Sizes shape_of(size_t operand) { return *sizes_.shape(node_.input(operand)); }
  bool grows(size_t axis) const { return old_[axis] != wanted_[axis]; }

  bool need(size_t operand, const Sizes& shape) {
    if (shape == shape_of(operand)) return true;
    const Regrown regrown = regrow_within(*node_.input(operand), shape, planner_, depth_ + 1);
    if (regrown) operands_[operand] = *regrown;
    if (!regrown && !obstacle) obstacle = regrown.error();
    return true;
  }

  bool take_list(size_t operand, const Sizes& list) {
    operands_[operand] = [list](SizeEmitter& emitter) -> Value& { return emitter.list(list); };
    return node_.input(operand) != nullptr;
  }

  /// The operand's last axes go with the result's, but for `skipped` of them.
  Sizes aligned(size_t operand, size_t skipped = 0) {
    Sizes shape = shape_of(operand);
    for (size_t from_end = skipped + 1; from_end <= shape.size(); ++from_end) {
      Size& size = shape[shape.size() - from_end];
      if (size.number() > 1) size = wanted_.at(wanted_.size() - from_end);
    }
    return shape;
  }

  bool broadcast(size_t operand) { return need(operand, aligned(operand)); }

  /// In `arange(n) / n` or `n - 1 - arange(n)`, the scalar would have to change as well.
  bool has_scalar_of_old_size() {
    Ints lengths;
    for (size_t axis = 0; axis < old_.size(); ++axis) {
      if (grows(axis)) lengths.push_back(sizes_.old_size(old_[axis]));
    }
    lengths.push_back(element_count(lengths));
    const auto is_old_size = [&](const std::optional<Tensor>& scalar) {
      if (!scalar || scalar->size() != 1 || scalar->type() == DataType::string) return false;
      return std::ranges::any_of(lengths, std::bind_front(may_follow_from_length, scalar->only_double()));
    };

    if (node_.is("ConstantOfShape") && node_.attributes().has("value")) {
      return is_old_size(node_.attributes().get<LiteralRef>("value")->load());
    }
    for (size_t i = 0; i < node_.inputs().size(); ++i) {
      const bool is_number = !traits_of(node_).decides_shape(i) && traits_of(node_).role(i) != Role::indices;
      if (!node_.input(i) || !is_number || product_of_sizes(shape_of(i)) != 1) continue;
      if (is_old_size(sizes_.at_old.constant(*node_.input(i)))) return true;
    }
    return false;
  }

  bool range() {
    const std::optional<Tensor> start = sizes_.at_old.constant(*node_.input(0));
    const std::optional<Tensor> step = sizes_.at_old.constant(*node_.input(2));
    if (!start || !step || step->only_double() != 1 || start->only_double() < 0 || start->only_double() > 2)
      return false;
    operands_[1] = [&first = *node_.input(0), count = wanted_[0],
                    type = start->type()](SizeEmitter& emitter) -> Value& {
      return emitter.emit()("Add", {first, emitter.emit().cast(emitter.scalar(count), type)});
    };
    return true;
  }

  /// The first rows of a table, as in `position_ids[:, :n]`.
  bool slice() {
    const std::optional<Ints> starts = sizes_.baked_list(node_.input(1));
    const std::optional<Ints> steps = sizes_.baked_list(node_.input(4));
    const std::optional<Ints> listed = sizes_.baked_list(node_.input(3));
    if (!starts || (node_.input(3) && !listed) || (node_.input(4) && steps != Ints(starts->size(), 1))) return false;
    const Ints axes = listed.value_or(Ints(std::from_range, std::views::iota(int64_t{0}, std::ssize(*starts))));

    Sizes data = shape_of(0);
    std::map<size_t, Size> ends;
    for (size_t axis = 0; axis < data.size(); ++axis) {
      if (!grows(axis)) continue;
      if (data[axis] == old_[axis]) data[axis] = wanted_[axis];
      for (const auto [index, sliced] : std::views::enumerate(normalize_axes(axes, std::ssize(data)))) {
        if (sliced != axis) continue;
        const int64_t start = (*starts)[static_cast<size_t>(index)];
        if (start < 0 || start > 2 || sizes_.varies(shape_of(0)[axis])) return false;
        require_rows(*node_.input(0), data[axis], wanted_[axis] + start);
        ends[static_cast<size_t>(index)] = wanted_[axis] + start;
      }
    }
    // The node itself may get other ends on the axes that vary.
    auto baked = sizes_.baked_entries(node_.input(2));
    if (sizes_.varies(node_.input(0))) std::ranges::fill(baked, std::nullopt);
    operands_[2] = [&node = node_, baked, ends](SizeEmitter& emitter) -> Value& {
      return emitter.edited_list(*node.input(2), baked, ends);
    };
    return need(0, data);
  }

  void require_rows(const Value& table, const Size& rows, const Size& needed) {
    if (!sizes_.is_chosen(needed) || sizes_.new_size(needed) <= sizes_.new_size(rows)) return;
    obstacle = fmt::format("the table '{}' has only {} positions", table.name, sizes_.old_size(rows));
  }

  bool tile() {
    Sizes data = shape_of(0);
    Sizes repeats;
    for (size_t axis = 0; axis < data.size(); ++axis) {
      if (grows(axis) && data[axis] == old_[axis]) data[axis] = wanted_[axis];
      if (grows(axis) && data[axis] != 1 && data[axis] != wanted_[axis]) return false;
      repeats.push_back(floor_div(wanted_[axis], data[axis]));
    }
    return need(0, data) && take_list(1, repeats);
  }

  /// The result has the axes of the indices in the place of the one that they index.
  bool gather() {
    Sizes data = shape_of(0);
    const size_t axis = normalize_axes({node_.attributes().get<int64_t>("axis", 0)}, std::ssize(data)).front();
    const std::span wanted(wanted_);
    const Sizes indices(std::from_range, wanted.subspan(axis, shape_of(1).size()));
    std::ranges::copy(wanted.first(axis), data.begin());
    std::ranges::copy(wanted.subspan(axis + indices.size()), data.begin() + static_cast<ptrdiff_t>(axis) + 1);

    // Only positions count up to their own number.
    const std::optional<Ints> old_indices = sizes_.baked_list(node_.input(1));
    for (const auto [old, now] : std::views::zip(shape_of(1), indices)) {
      if (!old_indices || old == now || old_indices->empty()) continue;
      const int64_t needed = old_indices->back() + 1;
      if (needed - old_indices->front() == old.number()) require_rows(*node_.input(0), data[axis], now - old + needed);
    }
    return need(0, data) && need(1, indices);
  }

  bool transpose() {
    const Ints reversed(std::from_range, std::views::iota(int64_t{0}, std::ssize(wanted_)) | std::views::reverse);
    Sizes data = wanted_;
    for (const auto [axis, source] : std::views::enumerate(node_.attributes().get<Ints>("perm", reversed))) {
      data.at(static_cast<size_t>(source)) = wanted_.at(static_cast<size_t>(axis));
    }
    return need(0, data);
  }

  bool concat() {
    const size_t axis = normalize_axes({node_.attributes().get<int64_t>("axis", 1)}, std::ssize(wanted_)).front();
    for (size_t i = 0; i < node_.inputs().size() && !grows(axis); ++i) {
      Sizes part = wanted_;
      part[axis] = shape_of(i).at(axis);
      need(i, part);
    }
    return !grows(axis);
  }

  /// As in the outer product of positions and frequencies.
  bool matrix_product() {
    Sizes a = aligned(0, 2);
    Sizes b = aligned(1, 2);
    if (a.size() < 2 || b.size() < 2) return false;
    a[a.size() - 2] = wanted_[wanted_.size() - 2];
    b.back() = wanted_.back();
    return need(0, a) && need(1, b);
  }

  /// The same, written as "i,j->ij". An axis grows with the one of its letter in the result.
  bool einsum() {
    std::string equation = node_.attributes().get<std::string>("equation");
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    if (arrow == std::string::npos || equation.contains('.')) return false;
    const std::string result = equation.substr(arrow + 2);
    for (size_t operand = 0; const auto letters : std::views::split(std::string_view(equation).substr(0, arrow), ',')) {
      Sizes shape = shape_of(operand);
      for (const auto [letter, size] : std::views::zip(letters, shape)) {
        const size_t axis = result.find(letter);
        if (axis != std::string::npos && size != 1) size = wanted_.at(axis);
      }
      need(operand++, shape);
    }
    return true;
  }

  /// For an op that keeps the order of the elements: an axis that grows must be a whole axis of the operand too.
  bool same_elements() {
    Sizes data = shape_of(0);
    const auto offset = [&](const Sizes& shape, size_t axis) {
      return sizes_.old_size(product_of_sizes(std::span(shape).first(axis)));
    };
    for (size_t axis = 0; axis < old_.size(); ++axis) {
      if (!grows(axis)) continue;
      const auto is_same = [&](size_t own) {
        return data[own] == old_[axis] && offset(data, own) == offset(old_, axis);
      };
      const auto axes = std::views::iota(size_t{0}, data.size());
      const auto own = std::ranges::find_if(axes, is_same);
      if (own == axes.end()) return false;
      data[*own] = wanted_[axis];
    }
    return need(0, data);
  }

  Node& node_;
  SizePlanner& planner_;
  TrackedSizes& sizes_;
  const Sizes old_;
  const Sizes wanted_;
  const int depth_;
  std::map<size_t, Builder> operands_;
};

std::string describe_obstacle(const Value& value, TrackedSizes& sizes, bool is_constant) {
  const Type& type = sizes.at_old.type(value);
  if (value.is_input() && !value.is_stored()) {
    return fmt::format("the input '{}' stays {}, and needs a --set-shape too", value.name, type);
  }
  if (is_constant) return fmt::format("'{}' is a table of {} that was made for the old size", value.name, type);
  return fmt::format("'{}' stays {}", value.name, type);
}

/// An axis of 1, such as the batch of a class token, is repeated whatever the content.
Regrown regrow_by_repeating(const Value& value, const Sizes& unrepeated, const Sizes& shape, SizePlanner& planner,
                            int depth) {
  Regrown inner = [&value](SizeEmitter& emitter) -> Value& { return emitter.current(value); };
  if (unrepeated != planner.sizes.shape(&value)) inner = regrow_within(value, unrepeated, planner, depth + 1);
  if (!inner) return inner;
  return [build = *inner, shape](SizeEmitter& emitter) -> Value& {
    return emitter.emit()("Expand", {build(emitter), emitter.list(shape)});
  };
}

/// How a value was computed says more than its content, which may look regular only at the old size.
Regrown search(const Value& value, const Sizes& shape, SizePlanner& planner, int depth) {
  TrackedSizes& sizes = planner.sizes;
  const Sizes old = *sizes.shape(&value);
  const int64_t opset = value.graph().opset().value_or(1);
  if (value.is_input() && !value.is_stored()) return std::unexpected(describe_obstacle(value, sizes, false));

  Sizes unrepeated = shape;
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < old.size(); ++axis) {
    if (old[axis] != shape[axis]) axes.push_back(axis);
    if (old[axis] == 1) unrepeated[axis] = 1;
  }
  if (unrepeated != shape && opset >= 8) return regrow_by_repeating(value, unrepeated, shape, planner, depth);

  std::optional<std::string> obstacle;
  if (value.producer() && !value.is_stored() && depth < deepest_search) {
    NodeCopy copy(value, shape, planner, depth);
    if (std::optional<Builder> build = copy.plan()) return *std::move(build);
    obstacle = copy.obstacle;
  }
  if (obstacle) return std::unexpected(*obstacle);
  const std::optional<Tensor> content = planner.content(value);
  if (auto build = content ? continue_pattern(*content, axes, shape, opset) : std::nullopt) return *std::move(build);
  return std::unexpected(describe_obstacle(value, sizes, content.has_value()));
}

/// Every layer of a model may ask for the same mask, which is then looked for and made only once.
Regrown regrow_within(const Value& value, const Sizes& shape, SizePlanner& planner, int depth) {
  const std::string key = fmt::format("value {} as {}", value.id(), fmt::join(shape, ", "));
  if (const auto known = planner.regrown.find(key); known != planner.regrown.end()) return known->second;
  const auto made_once = [&](const Builder& build) -> Builder {
    return [key, shared = std::make_shared<Builder>(build)](SizeEmitter& emitter) -> Value& {
      return emitter.once(key, [&] -> Value& { return (*shared)(emitter); });
    };
  };
  const Regrown found = search(value, shape, planner, depth).transform(made_once);
  return planner.regrown.emplace(key, found).first->second;
}

}  // namespace

Regrown regrow(const Value& value, const Sizes& shape, SizePlanner& planner) {
  return regrow_within(value, shape, planner, 0);
}

}  // namespace onnxfix
