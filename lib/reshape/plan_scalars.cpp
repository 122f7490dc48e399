// Sizes that take part in arithmetic. No shape depends on them, so nothing in the graph can tell them from a number
// that is equal by coincidence. Only those that stand where a size would be expected are questioned:
//
//   ReduceSum(x) / 64       after a sum over 8x8 elements, or right before one
//   ArgMax(x) % 8           on an index into 8x8 elements
//   x / 8                   if x has an axis of 8
//   lengths < 8             on positions, if an input has an axis of 8
//   boxes * 224             anywhere, if that is the size of an input

#include <cmath>
#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

/// A number that may be computed from sizes: `over / under`, or a function of that.
struct ScalarFormula {
  enum class Function : uint8_t { none, root, logarithm };

  Size over;
  Size under = 1;
  Function function = Function::none;

  double value(const std::function<int64_t(const Size&)>& number) const {
    const double quotient = static_cast<double>(number(over)) / static_cast<double>(number(under));
    if (function == Function::root) return std::sqrt(quotient);
    return function == Function::logarithm ? std::log(quotient) : quotient;
  }
};

bool is_position_type(DataType type) { return type == DataType::int64 || type == DataType::int32; }

/// Whether its result grows with the number of elements that go in.
bool is_sum(const Node& node) {
  return node.is("CumSum") ||
         (has_trait(node, Trait::reduces) && !has_trait(node, Trait::orders) && !node.is("ReduceMean"));
}

/// The axes of its first operand that a node sums over, or gives an index into.
std::vector<size_t> counted_axes(const Node& node, size_t rank, TrackedSizes& sizes) {
  const auto signed_rank = static_cast<int64_t>(rank);
  const Ints all(std::from_range, std::views::iota(int64_t{0}, signed_rank));
  if (rank == 0) return {};
  if (node.is_any_of({"ArgMax", "ArgMin"}))
    return normalize_axes({node.attributes().get<int64_t>("axis", 0)}, signed_rank);
  if (node.is("TopK")) return normalize_axes({node.attributes().get<int64_t>("axis", -1)}, signed_rank);
  if (node.is("MatMul")) return {rank - 1};
  if (node.is("Gemm")) return {node.attributes().flag("transA") ? 0 : rank - 1};
  if (node.is_any_of({"GlobalAveragePool", "GlobalLpPool"}))
    return normalize_axes(Ints(std::from_range, all | std::views::drop(2)), signed_rank);
  if (node.is("Einsum")) return normalize_axes(all, signed_rank);
  if ((!has_trait(node, Trait::reduces) || has_trait(node, Trait::orders)) && !node.is("CumSum")) return {};
  const auto listed = node.input(1) ? sizes.baked_list(node.input(1)) : node.attributes().optional<Ints>("axes");
  return normalize_axes(listed && !listed->empty() ? *listed : all, signed_rank);
}

/// The numbers of elements that a node counts in `data`, its first operand: all of them, and each that varies.
Sizes counts_in(const Node& node, const Value& data, TrackedSizes& sizes) {
  const Sizes shape = sizes.shape(&data).value_or(Sizes{});
  Size all = 1;
  Size varying = 1;
  Sizes factors;
  for (const size_t axis : counted_axes(node, shape.size(), sizes)) {
    all = all * shape[axis];
    // From the inside out, since an index is taken apart by the last of them.
    for (const Size& factor : sizes.factors(data, axis) | std::views::reverse) {
      if (!sizes.follows_extent(factor)) continue;
      factors.push_back(factor);
      varying = varying * factor;
    }
  }
  if (factors.empty()) return {};
  // A Gram matrix is divided by the number of all features.
  factors.insert_range(factors.begin(), Sizes{all, varying, product_of_sizes(std::span(shape).subspan(1))});
  return factors;
}

/// What a sum or an index stands for is lost once it has gone through a layer with weights.
void pass_counts_on(const Node& node, const Sizes& own, SizePlanner& planner) {
  Sizes counts = own;
  for (const Value* input : node.inputs()) {
    if (!input) continue;
    if (input->is_stored() && planner.sizes.at_old.type(*input).rank() > 1 && !has_trait(node, Trait::broadcasts))
      return;
    const auto known = planner.counts.find(input);
    if (known == planner.counts.end() || has_trait(node, Trait::reads_shape)) continue;
    std::ranges::copy_if(known->second, std::back_inserter(counts),
                         [&](const Size& count) { return !std::ranges::contains(counts, count); });
  }
  constexpr size_t most_counts = 16;
  if (counts.size() > most_counts) counts.resize(most_counts);
  for (const Value* output : node.outputs()) {
    if (output && !counts.empty()) planner.counts[output] = counts;
  }
}

/// What a constant that a node applies to `data` may have been computed as.
class Candidates {
 public:
  Candidates(const Node& node, const Value& data, DataType type, SizePlanner& planner)
      : node_(node), data_(data), type_(type), planner_(planner), sizes_(planner.sizes) {
    add_counts();
    if (scales()) add_sizes_of_data();
    add_sizes_of_inputs();
  }

  /// The likeliest comes first.
  std::vector<ScalarFormula> formulas;

 private:
  bool scales() const { return node_.is_any_of({"Div", "Mul"}); }

  void add(const ScalarFormula& formula) {
    formulas.push_back(formula);
    if (scales()) formulas.push_back({formula.under, formula.over, formula.function});
  }

  /// Those of the sums and indices that the data comes from, or goes into next.
  void add_counts() {
    Sizes counts = planner_.counts.contains(&data_) ? planner_.counts.at(&data_) : Sizes{};
    const bool keeps_rank = sizes_.at_old.type(data_).rank() == sizes_.at_old.type(*node_.output()).rank();
    for (const Use& use : node_.output()->uses()) {
      if (use.index != 0 || use.is_graph_output() || !keeps_rank) continue;
      counts.append_range(counts_in(*use.node, data_, sizes_));
    }
    for (const Size& count : counts) {
      if (sizes_.follows_extent(count)) add_count(count);
    }
  }

  /// Activations are full of small numbers, such as the 0.5 of Gelu. Those count only right after a sum.
  void add_count(const Size& count) {
    const int64_t old = sizes_.old_size(count);
    const bool follows_sum = data_.producer() && is_sum(*data_.producer());
    if (!scales() && is_float(type_)) {
      if (follows_sum && old > 2) add({count});
      if (old > 2) add({count, 1, ScalarFormula::Function::logarithm});
      return;
    }
    if (old <= 2 && !(follows_sum && scales())) return;
    add({count});
    if (old > 3) add({count - 1});
    if (!scales()) return;
    if (old > 2) add({count, count - 1});
    if (old > (follows_sum ? 2 : 4)) add({count, 1, ScalarFormula::Function::root});
    if (!follows_sum || old <= 2) return;
    for (const Size& other : {count + 1, count * 2, count * count}) add({other});
    if (old > 4) add({count, 2});
  }

  /// Attention is scaled by the root of a head's size, which is the last axis of an operand of a product nearby.
  bool has_head_size(const Size& size) {
    constexpr int most_steps = 3;
    const auto is_product = [](const Node* node) { return node && node->is_any_of({"MatMul", "Einsum"}); };
    bool is_near_product = std::ranges::any_of(node_.output()->uses(), is_product, &Use::node);
    const Value* value = &data_;
    for (int step = 0; value && step < most_steps; ++step) {
      const Sizes shape = sizes_.shape(value).value_or(Sizes{});
      if (is_near_product && !shape.empty() && shape.back() == size) return true;
      is_near_product = is_near_product || is_product(value->producer());
      value = value->producer() ? value->producer()->input(0) : nullptr;
    }
    return false;
  }

  /// Its area and its axes, and the counts of sums that have gone through other layers since.
  void add_sizes_of_data() {
    constexpr int64_t divisor_of_hard_swish = 6;
    Sizes found{1};
    for (const Size& size : sizes_.shape(&data_).value_or(Sizes{})) {
      if (!sizes_.follows_extent(size)) continue;
      found.front() = found.front() * size;
      if (sizes_.old_size(size) != divisor_of_hard_swish) found.push_back(size);
    }
    if (planner_.is_resized(data_)) found.append_range(planner_.summed);
    for (const Size& size : found) {
      const int64_t old = sizes_.old_size(size);
      if (old < 4) continue;
      if (!has_head_size(Size(old) * old)) add({size});
      // A whole root, such as 4, could be anything.
      const auto root = std::llround(std::sqrt(old));
      if (root * root != old && !has_head_size(old)) add({size, 1, ScalarFormula::Function::root});
    }
  }

  void add_sizes_of_inputs() {
    // Smaller numbers are equal too often to say anything by themselves.
    constexpr int64_t smallest_among_reals = 32;
    constexpr int64_t smallest_among_positions = 4;
    const Node* cast = data_.producer() && data_.producer()->is("Cast") ? data_.producer() : nullptr;
    const bool was_position = cast && cast->input(0) && is_position_type(sizes_.at_old.element(*cast->input(0)));
    const bool is_position = is_position_type(type_) || (was_position && scales());
    if (!is_position && !planner_.is_resized(data_)) return;

    Size area = 1;
    for (const SizeSource& source : sizes_.sources()) {
      const Size& size = source.size;
      if (!sizes_.is_freed_dim(size) || !sizes_.follows_extent(size)) continue;
      if (source.value == sizes_.sources().front().value) area = area * size;
      if (sizes_.old_size(size) < (is_position ? smallest_among_positions : smallest_among_reals)) continue;
      add({size});
      if (is_position_type(type_)) add({size - 1});
    }
    if (scales() && sizes_.old_size(area) >= smallest_among_reals) add({area});
  }

  const Node& node_;
  const Value& data_;
  const DataType type_;
  SizePlanner& planner_;
  TrackedSizes& sizes_;
};

/// Those that give the number at the old sizes, and differ at the new ones.
std::vector<ScalarFormula> matching_formulas(double number, std::vector<ScalarFormula> formulas, DataType type,
                                             TrackedSizes& sizes) {
  const auto error = [&](const ScalarFormula& formula) {
    return std::abs(number / formula.value([&](const Size& size) { return sizes.old_size(size); }) - 1);
  };
  const double rounding = !is_float(type) ? 0 : bit_width(type) == 16 ? 1e-3 : 1e-6;
  std::erase_if(formulas, [&](const ScalarFormula& formula) {
    const bool is_plain =
        formula.function == ScalarFormula::Function::none && (formula.over == 1 || formula.under == 1);
    const bool may_have_epsilon = is_float(type) && is_plain;
    return !(error(formula) <= (may_have_epsilon ? 1e-3 : rounding));
  });
  std::ranges::stable_partition(formulas, [&](const ScalarFormula& formula) { return error(formula) <= rounding; });

  std::vector<ScalarFormula> matches;
  std::set<double> new_values;
  for (const ScalarFormula& formula : formulas) {
    const double old = formula.value([&](const Size& size) { return sizes.old_size(size); });
    const double now = formula.value([&](const Size& size) { return sizes.new_size(size); });
    if (now != old && std::isfinite(now) && new_values.insert(now).second) matches.push_back(formula);
  }
  return matches;
}

Value& emit_formula(const ScalarFormula& formula, const Tensor& like, SizeEmitter& emitter) {
  Emitter& emit = emitter.emit();
  const auto real = [&](const Size& size) -> Value& { return emit.cast(emitter.scalar(size), DataType::float32); };
  Value* value = &emitter.scalar(formula.over);
  if (formula.under != 1) value = &emit("Div", {real(formula.over), real(formula.under)});
  if (formula.function != ScalarFormula::Function::none) {
    value = &emit(formula.function == ScalarFormula::Function::root ? "Sqrt" : "Log",
                  {emit.cast(*value, DataType::float32)});
  }
  if (like.rank() > 0) value = &emit("Reshape", {value, emit.ints(like.shape())});
  return emit.cast(*value, like.type());
}

/// Whether it has asked a question.
bool question_scalar(Node& node, size_t operand, const Value& data, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Value* value = node.input(operand);
  if (!value || value == &data || !sizes.symbolic.facts(*value).constant) return false;
  const std::optional<Shape> shape = sizes.at_old.type(*value).static_shape();
  constexpr int64_t corners_of_box = 4;
  if (!shape || element_count(*shape) < 1 || element_count(*shape) > corners_of_box) return false;

  const Tensor constant = *sizes.at_old.constant(*value);
  if (constant.type() == DataType::string || constant.type() == DataType::boolean) return false;
  const std::vector<ScalarFormula> candidates = Candidates(node, data, constant.type(), planner).formulas;
  std::vector<ScalarFormula> matches;
  for (const double number : constant.doubles()) {
    matches = matching_formulas(number, candidates, constant.type(), sizes);
    if (matches.empty()) return false;
  }
  const std::string observation = fmt::format("{} has the constant {:g}", node.op(), constant.doubles().back());
  if (constant.size() > 1) {
    planner.suspect(node, observation);
    return true;
  }
  std::vector<Reading> readings(matches.size(), {.text = "have it from the old size", .is_guess = true});
  readings.push_back({.text = "have it at any size", .is_guess = true});
  if (const size_t taken = planner.ask(node, observation, readings); taken < matches.size()) {
    planner.edit(node, [&node, operand, constant, formula = matches[taken]](SizeEmitter& emitter) {
      node.set_input(operand, &emit_formula(formula, constant, emitter));
    });
  }
  return true;
}

/// The operand that the node's constants are applied to. Null for arithmetic on shapes, which suits any size.
const Value* find_data(const Node& node, SizePlanner& planner) {
  const Value* data = nullptr;
  for (const Value* input : node.inputs()) {
    if (!input || (planner.sizes.at_old.facts(*input).constant && !planner.sizes.varies(input))) continue;
    if (planner.is_resized(*input)) return input;
    if (!data && !planner.is_constant(*input)) data = input;
  }
  return data;
}

}  // namespace

void plan_scalars(Node& node, SizePlanner& planner) {
  if (!node.input(0)) return;
  const bool is_arithmetic = (has_trait(node, Trait::broadcasts) && !node.is("Pow")) || node.is("Clip");
  const Value* data = is_arithmetic ? find_data(node, planner) : nullptr;
  for (size_t i = 0; data && i < node.inputs().size(); ++i) {
    if (question_scalar(node, i, *data, planner)) break;
  }
  const Sizes counts = counts_in(node, *node.input(0), planner.sizes);
  pass_counts_on(node, counts, planner);
  if (is_sum(node) && !counts.empty() && !std::ranges::contains(planner.summed, counts.front())) {
    planner.summed.push_back(counts.front());
  }
}

}  // namespace onnxfix
