// Nodes whose operands must agree in size. Where one varies and another was made for its old size, that one is regrown.

#include <ranges>

#include "exec/layout.h"
#include "reshape/regrow.h"

namespace onnxfix {
namespace {

/// The shapes of a node's operands, as they are and as they must become.
class Agreement {
 public:
  /// Nothing unless the shapes of all operands are known, and one of them varies.
  static std::optional<Agreement> of(Node& node, SizePlanner& planner) {
    Agreement agreement(node, planner);
    for (const Value* input : node.inputs()) {
      const std::optional<Sizes> shape = planner.sizes.shape(input);
      if (input && !shape) return std::nullopt;
      agreement.shapes.push_back(shape.value_or(Sizes{}));
    }
    const auto varies = [&](const Value* input) { return planner.sizes.varies(input); };
    return std::ranges::any_of(node.inputs(), varies) ? std::optional(agreement) : std::nullopt;
  }

  /// `unify` changes them.
  std::vector<Sizes> shapes;

  /// Makes the operands agree on the axis that lies this far from their end, and gives the size that they agree on.
  Size unify(size_t from_end, bool ones_broadcast) {
    std::vector<Size*> dims;
    for (Sizes& shape : shapes) {
      if (from_end > shape.size()) continue;
      Size& dim = shape[shape.size() - from_end];
      if (dim != 1 || !ones_broadcast) dims.push_back(&dim);
    }
    if (dims.empty()) return 1;
    const auto rank_as_leader = [&](const Size* dim) {
      return std::tuple(sizes_.old_size(*dim), sizes_.varies(*dim), !dim->number());
    };
    Size leader = **std::ranges::max_element(dims, {}, rank_as_leader);
    for (Size* dim : dims) follow(*dim, leader);
    return leader;
  }

  /// Plans the regrowing, and gives the node's result this shape.
  bool finish(const Sizes& result) {
    if (obstacle_) return planner_.block(node_, "{}", *obstacle_);
    if (rounding_) return planner_.block_at_this_size(node_, *rounding_);
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (!node_.input(i) || shapes[i] == sizes_.shape(node_.input(i))) continue;
      if (!planner_.regrow_operand(node_, i, shapes[i])) return true;
    }
    sizes_.assume(*node_.output(), result);
    return true;
  }

  void follow(Size& dim, const Size& leader) {
    if (dim == leader || (!sizes_.varies(dim) && !sizes_.varies(leader))) return;
    if (sizes_.old_size(dim) != sizes_.old_size(leader)) {
      if (sizes_.varies(dim)) obstacle_ = fmt::format("{} repeats an axis that would no longer be 1", node_.op());
    } else if (dim.number()) {
      dim = leader;
    } else if (sizes_.varies(dim) && !can_be_equal(dim, leader)) {
      (may_differ_by_rounding(dim, leader) ? rounding_ : obstacle_) = describe_mismatch(dim, leader);
    }
  }

 private:
  Agreement(Node& node, SizePlanner& planner) : node_(node), planner_(planner), sizes_(planner.sizes) {}

  /// `h` and `2*(h // 2)` are equal for the sizes that the model is meant for, which the made-up ones need not be.
  bool can_be_equal(const Size& a, const Size& b) const {
    const auto [smaller, larger] = std::ranges::minmax({sizes_.new_size(a), sizes_.new_size(b)});
    if (smaller == larger || sizes_.is_chosen(a * b)) return smaller == larger;
    return sizes_.origins(a) == sizes_.origins(b) && 8 * (larger - smaller) <= larger;
  }

  /// As the halves of an odd size do.
  bool may_differ_by_rounding(const Size& a, const Size& b) const {
    const bool is_rounded = format_as(a - b).contains("//");
    return is_rounded && sizes_.origins(a) == sizes_.origins(b) &&
           std::abs(sizes_.new_size(a) - sizes_.new_size(b)) == 1;
  }

  std::string describe_mismatch(const Size& a, const Size& b) const {
    const std::string start = fmt::format("{} joins two axes of {}", node_.op(), sizes_.old_size(a));
    if (sizes_.is_chosen(a * b)) {
      return fmt::format("{}, which would become {} and {}", start, sizes_.new_size(b), sizes_.new_size(a));
    }
    const auto [dim, other] = sizes_.is_freed_dim(a) ? std::pair(a, b) : std::pair(b, a);
    const std::optional<std::string> spelling = sizes_.is_chosen(other) ? std::nullopt : sizes_.spelling(other);
    if (!sizes_.is_freed_dim(dim) || sizes_.is_chosen(dim) || !spelling) return start + " that would differ";
    return fmt::format("{}, so '{}' would have to be '{}'", start, *dim.variable_name(), *spelling);
  }

  Node& node_;
  SizePlanner& planner_;
  TrackedSizes& sizes_;
  /// Why the operands can't agree at all, or at the new size.
  std::optional<std::string> obstacle_;
  std::optional<std::string> rounding_;
};

size_t largest_rank(const std::vector<Sizes>& shapes) { return std::ranges::max(shapes, {}, &Sizes::size).size(); }

/// A constant that is as long as the part that it is joined to may be `zeros_like` that part.
void question_constant_parts(const Node& node, std::vector<Sizes>& shapes, size_t axis, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const auto leader = std::ranges::find_if(shapes, [&](const Sizes& part) { return sizes.follows_extent(part[axis]); });
  if (leader == shapes.end()) return;
  const Size length = (*leader)[axis];
  std::vector<Sizes> grown = shapes;
  for (size_t i = 0; i < grown.size() && sizes.old_size(length) > 1; ++i) {
    if (grown[i][axis] != sizes.old_size(length) || !planner.is_constant(*node.input(i))) continue;
    grown[i][axis] = length;
    if (!regrow(*node.input(i), grown[i], planner)) grown[i] = shapes[i];
  }
  if (grown == shapes) return;
  const std::string observation = fmt::format("Concat joins a constant of the old size {}", sizes.old_size(length));
  if (planner.ask(node, observation, {{"do so at any size"}, {"let it follow the input", true}}) == 1) shapes = grown;
}

}  // namespace

bool plan_broadcast(Node& node, SizePlanner& planner) {
  std::optional<Agreement> agreement = Agreement::of(node, planner);
  if (!agreement || node.attributes().has("broadcast")) return false;
  Sizes result(largest_rank(agreement->shapes));
  for (size_t axis = 0; axis < result.size(); ++axis) result[axis] = agreement->unify(result.size() - axis, true);
  return agreement->finish(result);
}

bool plan_concat(Node& node, SizePlanner& planner) {
  std::optional<Agreement> agreement = Agreement::of(node, planner);
  if (!agreement) return false;
  Sizes result(largest_rank(agreement->shapes));
  const auto has_other_rank = [&](const Sizes& part) { return part.size() != result.size(); };
  if (std::ranges::any_of(agreement->shapes, has_other_rank)) return false;
  const size_t joined = normalize_axes({node.attributes().get<int64_t>("axis", 1)}, std::ssize(result)).front();
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if (axis != joined) result[axis] = agreement->unify(result.size() - axis, false);
  }
  question_constant_parts(node, agreement->shapes, joined, planner);
  for (const Sizes& part : agreement->shapes) result[joined] = result[joined] + part.at(joined);

  const Size& first = agreement->shapes.front()[joined];
  if (const auto count = std::ssize(agreement->shapes); !first.number() && result[joined] == first * count) {
    Sizes factors{count};
    factors.append_range(planner.sizes.factors(*node.input(0), joined));
    planner.sizes.set_factors(*node.output(), joined, factors);
  }
  return agreement->finish(result);
}

/// Where the data has the axis already, the target can say 1: Expand(x, [2, 8, 4]) becomes Expand(x, [1, 8, 4]).
/// An axis that Expand itself brings about is left to `regrow`.
bool plan_expand(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  std::optional<Sizes> data = sizes.shape(node.input(0));
  const auto baked = sizes.baked_entries(node.input(1));
  const PartialSizes target = sizes.symbolic.elements(*node.input(1));
  if (!data || baked.empty()) return false;

  Sizes result = *data;
  if (result.size() < baked.size()) result.insert(result.begin(), baked.size() - result.size(), 1);
  std::map<size_t, Size> changes;
  for (size_t i = 0; i < baked.size(); ++i) {
    const size_t from_end = baked.size() - i;
    Size& size = result[result.size() - from_end];
    if (!target[i] || !sizes.has_numbers(*target[i])) return false;
    if (sizes.varies(size) && baked[i] > 1) {
      if (sizes.old_size(size) == 1) return planner.block(node, "Expand repeats an axis that would no longer be 1");
      changes[i] = 1;
    } else if (size.number() > 1 && sizes.varies(*target[i])) {
      (*data)[data->size() - from_end] = size = *target[i];
    } else if (size == 1) {
      size = *target[i];
    }
  }
  if (data != sizes.shape(node.input(0))) {
    if (!planner.regrow_operand(node, 0, *data)) return true;
  } else if (changes.empty()) {
    return false;
  }
  planner.edit_list(node, 1, changes);
  sizes.assume(*node.output(), result);
  return true;
}

bool plan_matrix_product(Node& node, SizePlanner& planner) {
  std::optional<Agreement> agreement = Agreement::of(node, planner);
  if (!agreement || agreement->shapes[0].size() < 2 || agreement->shapes[1].size() < 2) return false;
  const auto last_two = [&](size_t operand, const char* transposed) {
    const auto [rows, columns] = std::pair(agreement->shapes[operand].end()[-2], agreement->shapes[operand].back());
    return node.attributes().flag(transposed) ? std::pair(columns, rows) : std::pair(rows, columns);
  };
  auto [rows, inner] = last_two(0, "transA");
  const auto [other_inner, columns] = last_two(1, "transB");

  // A weight is not meant to grow, even if it is all zeros.
  TrackedSizes& sizes = planner.sizes;
  if (sizes.varies(inner) != sizes.varies(other_inner) && (inner.number() || other_inner.number())) {
    const Value& weight = *node.input(inner.number() ? 0 : 1);
    return planner.block(node, "'{}' is a matrix of {} that was made for the old size", weight.name,
                         sizes.at_old.type(weight));
  }
  agreement->follow(inner, other_inner);

  Sizes result(largest_rank(agreement->shapes));
  for (size_t axis = 0; axis + 2 < result.size(); ++axis) result[axis] = agreement->unify(result.size() - axis, true);
  result.end()[-2] = rows;
  result.back() = columns;
  if (node.is("Gemm") && node.input(2)) {
    Sizes& bias = agreement->shapes[2];
    for (auto [dim, leader] : std::views::zip(bias | std::views::reverse, result | std::views::reverse)) {
      if (dim != 1) agreement->follow(dim, leader);
    }
  }
  return agreement->finish(result);
}

/// The lengths and the initial states of a recurrent node have an entry for each sample.
bool plan_recurrent(Node& node, SizePlanner& planner) {
  constexpr size_t sequence_lens = 4;
  constexpr size_t initial_c = 6;
  TrackedSizes& sizes = planner.sizes;
  if (!sizes.varies(node.input(0))) return false;
  const size_t batch_axis = node.attributes().flag("layout") ? 0 : 1;
  const Size batch = sizes.shape(node.input(0))->at(batch_axis);
  const Size length = sizes.shape(node.input(0))->at(1 - batch_axis);

  for (size_t i = sequence_lens; i <= initial_c; ++i) {
    const std::optional<Ints> lengths = i == sequence_lens ? sizes.baked_list(node.input(i)) : std::nullopt;
    if (lengths && sizes.varies(length)) {
      if (*lengths != Ints(lengths->size(), sizes.old_size(length)))
        return planner.block(node, "its lengths are fixed");
      planner.edit(node, [&node](SizeEmitter&) { node.set_input(sequence_lens, nullptr); });
      continue;
    }
    std::optional<Sizes> shape = sizes.shape(node.input(i));
    const size_t axis = i == sequence_lens ? 0 : batch_axis;
    if (!shape || !shape->at(axis).number() || !sizes.varies(batch)) continue;
    (*shape)[axis] = batch;
    if (!planner.regrow_operand(node, i, *shape)) return true;
  }
  return false;
}

}  // namespace onnxfix
