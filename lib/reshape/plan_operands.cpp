// The plans for all nodes but Reshape.

#include "exec/layout.h"
#include "reshape/freeing_plan.h"

namespace onnxfix {
namespace {

/// Whether all slices along the axis are the same, so that any number of them would be.
bool is_uniform(const Value& value, size_t axis, Analysis& analysis) {
  const Node* node = value.producer();
  if (analysis.type(value).size(static_cast<int64_t>(axis)) == 1 || (node && node->is("ConstantOfShape"))) return true;
  if (node && node->is("Expand")) {
    const int64_t from_end = static_cast<int64_t>(axis) - *analysis.type(value).rank();
    const Type& source = analysis.type(*node->input(0));
    if (source.dims && (-from_end > source.rank() || source.size(from_end) == 1)) return true;
  }
  const std::optional<Tensor> tensor = evaluate_constant(value);
  return tensor && broadcast_to(slice(*tensor, static_cast<int64_t>(axis), 0, 1), tensor->shape()) == *tensor;
}

/// Plans to expand an operand along an axis. False if that would have to make up numbers.
bool plan_expansion(const Use& use, size_t axis, FreeingPlan& plan) {
  const Value& operand = *use.node->input(use.index);
  const Type& type = plan.sizes.old.type(operand);
  const auto size = type.size(static_cast<int64_t>(axis));
  const bool has_expand = use.node->graph().opset() >= 8;
  if (!size || !has_expand || !is_uniform(operand, axis, plan.sizes.old)) return false;
  plan.edits.push_back({SizeEdit::Kind::expand, use, axis, type.dims->size(), *size});
  return true;
}

bool has_fixed_shape(const Value* operand, TwoSizes& sizes) {
  return operand && sizes.old.type(*operand).dims && sizes.varying_axes(operand).empty();
}

/// The lengths and the initial states of a recurrent node have an entry for each sample.
void plan_recurrent_state(Node& node, FreeingPlan& plan) {
  constexpr size_t sequence_lens = 4;
  constexpr size_t initial_c = 6;
  const size_t batch_axis = node.attributes().flag("layout") ? 0 : 1;
  if (!std::ranges::contains(plan.sizes.varying_axes(node.input(0)), batch_axis)) return;
  for (size_t i = sequence_lens; i <= initial_c; ++i) {
    if (!has_fixed_shape(node.input(i), plan.sizes)) continue;
    if (!plan_expansion({&node, i}, i == sequence_lens ? 0 : batch_axis, plan)) {
      plan.blockers.emplace_back(&node, "its initial state differs by sample");
    }
  }
}

/// Expands the operands that match `leader` on one of its varying axes at the old size, and updates their `facts`.
void plan_to_follow(Node& node, const Value& leader, size_t axis, std::span<Facts> facts, FreeingPlan& plan) {
  const Dims old_dims = *plan.sizes.old.type(leader).dims;
  const size_t from_end = old_dims.size() - axis;
  const bool is_joined_on =
      node.is("Concat") && normalize_axes({node.attributes().get<int64_t>("axis", 1)}, std::ssize(old_dims))[0] == axis;
  // A weight's axis may be as long by chance, and is not meant to grow even if it is all zeros.
  const bool is_contracted = node.is_any_of({"MatMul", "Gemm"}) && from_end <= 2;
  if (is_joined_on || is_contracted) return;

  for (size_t i = 0; i < facts.size(); ++i) {
    std::optional<Dims>& dims = facts[i].type.dims;
    if (!has_fixed_shape(node.input(i), plan.sizes) || !dims || dims->size() < from_end) continue;
    const size_t own_axis = dims->size() - from_end;
    Dim& dim = (*dims)[own_axis];
    const bool broadcasts = dim.size == 1 && !node.is("Concat");
    if (dim != old_dims[axis] || broadcasts || !plan_expansion({&node, i}, own_axis, plan)) continue;
    dim = plan.sizes.grown_dim(leader, axis);
    facts[i].constant = nullptr;
  }
}

}  // namespace

bool plan_size_list(Node& node, size_t operand, FreeingPlan& plan) {
  TwoSizes& sizes = plan.sizes;
  const auto list = sizes.grown.ints(node.input(operand));
  auto meant = sizes.old.type(*node.output()).static_shape();
  const bool is_fixed = list && list == sizes.old.ints(node.input(operand));
  if (!is_fixed || !meant || node.attributes().has("axes")) return false;

  const Type data = sizes.old.type(*node.input(0));
  const size_t planned = plan.edits.size();
  for (const size_t axis : sizes.varying_axes(node.input(0))) {
    const size_t from_end = data.dims->size() - axis;
    if (from_end > meant->size()) continue;
    int64_t& size = (*meant)[meant->size() - from_end];
    const bool is_kept = size == (*data.dims)[axis].size;
    // An image is resized to a fixed size on purpose, or by a factor that the file no longer shows.
    if (node.is("Resize") && !plan.is_batch && (axis >= 2 || !is_kept)) continue;
    if (from_end <= list->size() && (*list)[list->size() - from_end] == size) {
      plan.edits.push_back({SizeEdit::Kind::scale_entry, {&node, operand}, list->size() - from_end, list->size()});
    }
    size = sizes.grown_dim(*node.input(0), axis);
  }
  if (plan.edits.size() == planned) return false;
  sizes.assume_grown_shape(*node.output(), *meant);
  return true;
}

bool plan_slice(Node& node, FreeingPlan& plan) {
  TwoSizes& sizes = plan.sizes;
  const auto ends = sizes.grown.ints(node.input(2));
  const auto axes = sizes.grown.ints(node.input(3));
  const auto old_input = sizes.old.type(*node.input(0)).static_shape();
  auto meant = sizes.grown.type(*node.output()).static_shape();
  if (!ends || !old_input || !meant || (node.input(3) && !axes)) return false;
  if (sizes.grown.element(*node.input(2)) != DataType::int64) return false;

  const size_t planned = plan.edits.size();
  for (size_t i = 0; i < ends->size(); ++i) {
    const size_t axis = axes ? normalize_axes(*axes, std::ssize(*old_input)).at(i) : i;
    const bool took_whole_axis = (*ends)[i] == old_input->at(axis) && (*meant)[axis] == (*old_input)[axis];
    if (!took_whole_axis || !std::ranges::contains(sizes.varying_axes(node.input(0)), axis)) continue;
    plan.edits.push_back({SizeEdit::Kind::set_entry, {&node, 2}, i, ends->size(), std::numeric_limits<int32_t>::max()});
    (*meant)[axis] = sizes.grown_dim(*node.input(0), axis);
  }
  if (plan.edits.size() == planned) return false;
  sizes.assume_grown_shape(*node.output(), *meant);
  return true;
}

bool plan_fixed_operands(Node& node, FreeingPlan& plan) {
  if (node.is_any_of({"LSTM", "GRU", "RNN"})) {
    plan_recurrent_state(node, plan);
    return true;
  }
  TwoSizes& sizes = plan.sizes;
  const auto varies = [&](const Value* input) { return !sizes.varying_axes(input).empty(); };
  const auto leader = std::ranges::find_if(node.inputs(), varies);
  const Schema* schema = find_schema(node);
  if (!sizes.grown.conflict(node) || leader == node.inputs().end() || !schema || !node.subgraphs().empty())
    return false;

  std::vector<Facts> facts;
  for (const Value* input : node.inputs()) facts.push_back(input ? sizes.grown.facts(*input) : Facts{});
  for (const size_t axis : sizes.varying_axes(*leader)) plan_to_follow(node, **leader, axis, facts, plan);

  // The plan holds if the node takes its operands as they will be.
  std::vector<const Facts*> inputs;
  for (size_t i = 0; i < facts.size(); ++i) inputs.push_back(node.input(i) ? &facts[i] : nullptr);
  const Inferred inferred = infer_outputs(*schema, node.attributes(), inputs, node.outputs().size(), nullptr);
  if (inferred.conflict) return false;
  for (size_t i = 0; i < inferred.types.size(); ++i) {
    if (node.output(i)) sizes.grown.assume(*node.output(i), {inferred.types[i]});
  }
  return true;
}

}  // namespace onnxfix
