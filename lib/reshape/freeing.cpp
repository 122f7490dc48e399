#include "reshape/freeing.h"

#include "base/text.h"

namespace onnxfix {
namespace {

bool counts_samples(const std::string& symbol, size_t axis) {
  const std::string name = lower_case(symbol);
  const auto is_mentioned = [&](const char* word) { return name.contains(word); };
  return is_mentioned("batch") ||
         (axis == 0 && std::ranges::none_of(std::array{"seq", "len", "time", "frame"}, is_mentioned));
}

}  // namespace

Freeing::Freeing(Rewriter& rewriter, std::vector<InputAxis> axes, int64_t size, std::string symbol)
    : rewriter_(rewriter),
      axes_(std::move(axes)),
      symbol_(std::move(symbol)),
      plan_{{rewriter, axes_, size, symbol_}, counts_samples(symbol_, axes_.front().axis)} {
  plan_graph(rewriter.model.graph());
}

void Freeing::plan_graph(Graph& graph) {
  TwoSizes& sizes = plan_.sizes;
  for (Node& node : graph.nodes()) {
    sizes.grown.refresh(node);
    for (Graph* subgraph : node.subgraphs()) plan_graph(*subgraph);
    if (!node.subgraphs().empty()) sizes.grown.refresh(node);

    // What fails behind a blocker says nothing new.
    const auto is_blocked = [&](const Value* input) { return input && blocked_.contains(input); };
    const bool is_behind_blocker = std::ranges::any_of(node.inputs(), is_blocked);
    const size_t blocker_count = plan_.blockers.size();
    if (!is_behind_blocker && node.output() && !sizes.old.conflict(node) && !plan_edits(node)) {
      if (auto reason = why_it_blocks(node)) plan_.blockers.emplace_back(&node, *std::move(reason));
    }
    if (is_behind_blocker || plan_.blockers.size() > blocker_count) blocked_.insert_range(node.outputs());
  }
}

bool Freeing::plan_edits(Node& node) {
  if (node.is("Reshape")) return plan_reshape(node, plan_);
  if (node.is("Expand")) return plan_.sizes.grown.conflict(node) && plan_size_list(node, 1, plan_);
  if (node.is("Resize")) return plan_size_list(node, 3, plan_);
  if (node.is("Slice")) return plan_slice(node, plan_);
  return plan_fixed_operands(node, plan_);
}

/// For a node that gets no edit.
std::optional<std::string> Freeing::why_it_blocks(const Node& node) {
  TwoSizes& sizes = plan_.sizes;
  if (const auto& conflict = sizes.grown.conflict(node)) {
    // A branch may be for the old size alone.
    const bool is_in_branch = node.graph().owner() && node.graph().owner()->is("If");
    return is_in_branch ? std::nullopt : conflict;
  }
  const Type& old = sizes.old.type(*node.output());
  const Type& grown = sizes.grown.type(*node.output());
  if (old.dims && grown.dims && old.rank() != grown.rank()) return fmt::format("{} gives another rank", node.op());

  const bool reads_axis = !sizes.varying_axes(node.input(0)).empty() && !node.is_any_of({"Shape", "Size"});
  if (plan_.is_batch && reads_axis && old.static_shape() && old == grown && node.subgraphs().empty()) {
    return fmt::format("{} gives {} whatever the batch, so it would mix or drop samples", node.op(), old);
  }
  return std::nullopt;
}

std::vector<const Node*> Freeing::edited_nodes() const {
  std::vector<const Node*> nodes;
  for (const SizeEdit& edit : plan_.edits) {
    if (nodes.empty() || nodes.back() != edit.use.node) nodes.push_back(edit.use.node);
  }
  return nodes;
}

/// The declared type without the numbers that will vary. A dim that is the freed axis itself gets its name.
Type Freeing::freed_declaration(Type declared, const Value& value) {
  TwoSizes& sizes = plan_.sizes;
  const Type& old = sizes.old.type(value);
  const Type& grown = sizes.grown.type(value);
  const bool ranks_agree = old.rank() == declared.rank() && grown.rank() == declared.rank();
  for (int64_t axis = 0; axis < declared.rank(); ++axis) {
    Dim& dim = (*declared.dims)[static_cast<size_t>(axis)];
    if (!dim.size) continue;
    if (ranks_agree && old.size(axis) && grown.size(axis)) {
      const bool is_the_axis = old.size(axis) == sizes.old_size && grown.size(axis) == sizes.grown_size;
      if (old.size(axis) != grown.size(axis)) dim = is_the_axis ? Dim::named(symbol_) : Dim();
      continue;
    }
    // Where inference gave up, a batch is taken to stand in front or on an axis of its own.
    const bool may_hold_batch = *dim.size % sizes.old_size == 0 && (axis == 0 || *dim.size == sizes.old_size);
    if (!plan_.is_batch || may_hold_batch) dim = {};
  }
  return declared;
}

void Freeing::apply() {
  for (const Claim& claim : claims_of(rewriter_.model)) {
    const bool is_given = claim.value.initializer() || claim.role == Claim::Role::model_input;
    if (is_given || claim.value.graph().function()) continue;
    const Type freed = freed_declaration(claim.declared, claim.value);
    if (freed != claim.declared) rewriter_.change_port(claim, PortChange::Kind::shape);
    claim.declared = freed;
  }
  const int64_t old_size = plan_.sizes.old_size;
  for (const SizeEdit& edit : plan_.edits) apply_edit(edit, axes_.front(), old_size, rewriter_);
  for (const auto& [input, axis] : axes_) {
    (*input->annotation->type.dims)[axis] = Dim::named(symbol_);
    rewriter_.change_input(input->name, PortChange::Kind::shape);
    rewriter_.free({input->name, axis, old_size, symbol_, plan_.is_batch});
  }
  rewriter_.analysis.refresh(rewriter_.model);
}

}  // namespace onnxfix
