#include "reshape/size_planner.h"

#include "reshape/regrow.h"
#include "rewrite/declared_evidence.h"

namespace onnxfix {
namespace {

using NodePlan = bool (*)(Node&, SizePlanner&);

NodePlan find_node_plan(const Node& node) {
  static const std::map<std::string, NodePlan> plans{
      {"AveragePool", plan_pool},
      {"Concat", plan_concat},
      {"Conv", plan_convolution},
      {"ConvTranspose", plan_transposed_convolution},
      {"Expand", plan_expand},
      {"Flatten", plan_flatten},
      {"GRU", plan_recurrent},
      {"Gather", plan_gather},
      {"Gemm", plan_matrix_product},
      {"If", plan_if},
      {"LSTM", plan_recurrent},
      {"LayerNormalization", plan_broadcast},
      {"Loop", plan_loop},
      {"LpPool", plan_pool},
      {"MatMul", plan_matrix_product},
      {"MaxPool", plan_pool},
      {"PRelu", plan_broadcast},
      {"Pad", plan_pad},
      {"RNN", plan_recurrent},
      {"Reshape", plan_reshape},
      {"Resize", plan_resize},
      {"ScatterND", plan_scatter},
      {"Slice", plan_slice},
      {"Split", plan_split},
      {"Squeeze", plan_squeeze},
      {"TopK", plan_top_k},
      {"Upsample", plan_resize},
  };
  if (node.graph().model().find_function(node.op())) return nullptr;
  if (!find_schema(node)) return plan_unknown_op;
  if (const auto found = plans.find(format_as(node.op())); found != plans.end()) return found->second;
  return has_trait(node, Trait::broadcasts) ? plan_broadcast : nullptr;
}

}  // namespace

SizePlanner::SizePlanner(Model& model, std::span<const FreedDim> dims, Answers answers)
    : sizes(model, dims), answers_(std::move(answers)) {
  std::vector<FreedDim> extents;
  std::ranges::remove_copy_if(dims, std::back_inserter(extents), &FreedDim::is_batch);
  resized_ = values_downstream(inputs_with(extents));
  std::vector<const Value*> inputs;
  for (const Graph* graph : graphs_within(model.graph())) {
    std::ranges::remove_copy_if(graph->inputs(), std::back_inserter(inputs), &Value::is_stored);
  }
  computed_from_inputs_ = values_downstream(inputs);
  plan_graph(model.graph());
  if (!blockers.empty()) return;
  plan_outputs(model.graph(), *this);
  drop_questions_on_unread_axes(model.graph(), *this);
}

void SizePlanner::plan_graph(Graph& graph) {
  for (Node& node : graph.nodes()) {
    const size_t blocker_count = blockers.size();
    sizes.enter(node);
    for (Graph* subgraph : node.subgraphs()) plan_subgraph(*subgraph);
    if (!node.subgraphs().empty()) sizes.enter(node);

    // What fails behind a blocker says nothing new.
    const auto is_blocked = [&](const Value* input) { return input && blocked_.contains(input); };
    const bool is_behind_blocker = std::ranges::any_of(node.inputs(), is_blocked);
    if (!is_behind_blocker && node.output() && !sizes.at_old.conflict(node)) plan_node(node);
    if (is_behind_blocker || blockers.size() > blocker_count) blocked_.insert_range(node.outputs());
    ++position_;
  }
}

/// A branch may be for the old size alone.
void SizePlanner::plan_subgraph(Graph& graph) {
  const Node& owner = *graph.owner();
  const std::optional<Ints> condition = owner.is("If") ? sizes.at_new.ints(owner.input(0)) : std::nullopt;
  const bool is_then = owner.attributes().optional<Graph*>("then_branch") == &graph;
  const size_t blocker_count = blockers.size();
  plan_graph(graph);
  if (condition == Ints{is_then ? 0 : 1}) blockers.resize(blocker_count);
}

void SizePlanner::plan_node(Node& node) try {
  const size_t blocker_count = blockers.size();
  plan_scalars(node, *this);
  const NodePlan plan = find_node_plan(node);
  if (!plan || !plan(node, *this)) check_unedited(node);
  if (blockers.size() > blocker_count) return;

  sizes.leave(node);
  plan_made_axes(node, *this);
  if (!sizes.shape(node.input(0)) && node.input(0) && is_resized(*node.input(0))) look_for_any_old_size(node, *this);
  if (!plan) look_for_old_sizes(node, *this);
  check_samples_stay_apart(node);
} catch (const Unsupported& error) {
  give_up(node, error.what());
}

void SizePlanner::check_unedited(const Node& node) {
  if (const auto& conflict = sizes.at_new.conflict(node)) {
    // The text of the conflict has the new sizes in it.
    const std::string detail = sizes.has_chosen_sizes() ? ": " + *conflict : "";
    block(node, "this {} fits the old size only{}", node.op(), detail);
    return;
  }
  const Type& old = sizes.at_old.type(*node.output());
  const Type& now = sizes.at_new.type(*node.output());
  if (old.dims && now.dims && old.rank() != now.rank()) block(node, "{} would give another rank", node.op());
}

void SizePlanner::check_samples_stay_apart(const Node& node) {
  const auto has_batch = [&](const Sizes& shape) {
    return std::ranges::any_of(shape, [&](const Size& size) { return sizes.follows_batch(size); });
  };
  const std::optional<Sizes> data = sizes.shape(node.input(0));
  const std::optional<Sizes> result = sizes.shape(node.output());
  if (!data || !result || has_trait(node, Trait::reads_shape) || !node.subgraphs().empty()) return;
  if (has_batch(*data) && !has_batch(*result)) {
    block(node, "{} gives {} whatever the batch, so it would mix or drop samples", node.op(),
          sizes.at_old.type(*node.output()));
  }
}

void SizePlanner::edit(Node& node, SizeEdit apply) {
  edits.push_back({&node, sizes.sources().size(), std::move(apply)});
}

void SizePlanner::edit_list(Node& node, size_t operand, const std::map<size_t, Size>& changes,
                            const std::string& attribute) {
  if (changes.empty()) return;
  if (node.input(operand)) {
    edit(node, [&node, operand, changes, baked = sizes.baked_entries(node.input(operand))](SizeEmitter& emitter) {
      node.set_input(operand, &emitter.edited_list(*node.input(operand), baked, changes));
    });
    return;
  }
  Ints list = node.attributes().get<Ints>(attribute);
  for (const auto& [index, size] : changes) {
    if (!size.number()) throw Unsupported("'{}' can't be computed at opset {}", attribute, *node.opset());
    list.at(index) = *size.number();
  }
  edit(node, [&node, attribute, list](SizeEmitter&) { node.set_attribute(attribute, list); });
}

bool SizePlanner::block_at_this_size(const Node& node, std::string reason) {
  blockers.push_back({&node, std::move(reason), position_, false});
  return true;
}

bool SizePlanner::give_up(const Node& node, std::string_view reason) {
  return block_at_this_size(node, fmt::format("the sizes of this {} can't be followed: {}", node.op(), reason));
}

bool SizePlanner::regrow_operand(Node& node, size_t operand, const Sizes& shape) {
  const auto build = regrow(*node.input(operand), shape, *this);
  if (!build) {
    block(node, "{}", build.error());
    return false;
  }
  edit(node, [&node, operand, build](SizeEmitter& emitter) { node.set_input(operand, &(*build)(emitter)); });
  replaced_operands.emplace(&node, operand);
  return true;
}

void SizePlanner::mark_resized(const Value& value) { resized_.merge(values_downstream({&value})); }

size_t SizePlanner::ask(const Node& node, std::string observation, std::vector<Reading> readings) {
  const size_t taken = answers_.contains(&node) ? std::min(answers_.at(&node), readings.size() - 1) : 0;
  questions.push_back({&node, std::move(observation), std::move(readings), taken, position_});
  return taken;
}

void SizePlanner::suspect(const Node& node, std::string observation) {
  if (!questions.empty() && questions.back().node == &node) return;
  ask(node, std::move(observation), {{.text = "be meant for any size", .is_guess = true}});
}

std::vector<SizeSource> SizePlanner::sources_with_old_size(int64_t size) const {
  std::vector<SizeSource> found;
  std::ranges::copy_if(sizes.sources(), std::back_inserter(found), [&](const SizeSource& source) {
    return source.value->graph().is_main() && sizes.old_size(source.size) == size &&
           sizes.follows_extent(source.size) && !sizes.follows_batch(source.size);
  });
  return found;
}

std::optional<Size> SizePlanner::likeliest_source(int64_t size, size_t axis, size_t rank) const {
  const std::vector<SizeSource> sources = sources_with_old_size(size);
  if (sources.empty()) return std::nullopt;
  const auto is_in_place = [&](const SizeSource& source) { return source.rank - source.axis == rank - axis; };
  return std::ranges::max_element(sources, {}, is_in_place)->size;
}

bool SizePlanner::is_constant(const Value& value) {
  return !computed_from_inputs_.contains(&value) || sizes.symbolic.constant(value);
}

std::optional<Tensor> SizePlanner::content(const Value& value) try {
  if (const LiteralRef& literal = sizes.symbolic.constant(value)) return literal->load();
  return is_constant(value) ? evaluate_constant(value) : std::nullopt;
} catch (const Unsupported&) {
  return std::nullopt;
}

}  // namespace onnxfix
