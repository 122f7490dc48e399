// The edits that rules share.

#include "rewrite/rewriter.h"

#include "analysis/symbolic_sizes.h"

namespace onnxfix {
namespace {

bool is_unused(const Value* value) { return !value || value->uses().empty(); }

/// Whether the node was made by the running fix, or lies in a subgraph of one that was.
bool is_new(const Node& node, size_t first_new) {
  return node.id() >= first_new || (node.graph().owner() && is_new(*node.graph().owner(), first_new));
}

}  // namespace

Rewriter::Rewriter(Model& model, Analysis& analysis, const RuleSetup& setup)
    : model(model),
      analysis(analysis),
      selection(setup.selection),
      conversions(setup.conversions),
      target(setup.conversions.target()),
      trials(setup.trials),
      fresh_name(model),
      outside(model),
      setup_(setup),
      debug_(model) {}

SymbolicSizes& Rewriter::sizes() {
  if (!sizes_) sizes_ = std::make_shared<SymbolicSizes>(model, SymbolicSizes::Holds::always);
  return *sizes_;
}

Emitter Rewriter::before(Node& node) {
  return {node.graph(), &node, node.output() ? node.output()->name : node.name, fresh_name, analysis};
}

Emitter Rewriter::after(Value& value) {
  Node* position = value.producer() ? value.producer()->next() : value.graph().nodes().begin().node;
  return {value.graph(), position, value.name, fresh_name, analysis};
}

Emitter Rewriter::at_end(Graph& graph) {
  return {graph, nullptr, graph.name.empty() ? "output" : graph.name, fresh_name, analysis};
}

/// The value that will carry on for `old`. A graph's outputs must keep their names and come from its own nodes.
Value& Rewriter::keep_name(Value& old, Value& replacement) {
  const bool renamable = replacement.id() >= first_new_value_ && &replacement.graph() == &old.graph() &&
                         !replacement.is_output() && (!old.is_input() || old.initializer()) && !outside.pins(old);
  const bool needs_identity = old.is_output() && !(renamable && replacement.producer());
  if (!renamable && !needs_identity) return replacement;

  Value* successor = &replacement;
  if (needs_identity) {
    // After both, since the replacement may have been made from the old value.
    const bool follows =
        replacement.producer() && replacement.id() >= first_new_value_ && &replacement.graph() == &old.graph();
    successor = &(follows          ? after(replacement)
                  : old.producer() ? after(old)
                                   : at_end(old.graph()))("Identity", {replacement});
  }
  if (old.is_input()) return *successor;
  std::swap(old.name, successor->name);
  if (!successor->is_input()) successor->annotation = std::exchange(old.annotation, std::nullopt);
  return *successor;
}

void Rewriter::replace(Value& old, Value& replacement) {
  if (&old == &replacement) return;
  Value& successor = keep_name(old, replacement);
  // The readers only follow along, so they are no part of the fix's footprint.
  const size_t edited = journal_.nodes.size();
  for (const Use& use : std::vector(std::from_range, old.uses())) {
    const bool may_feed_successor =
        is_new(*use.node, first_new_node_) && successor.producer() &&
        (use.node->id() <= successor.producer()->id() || &use.node->graph() != &successor.graph());
    if (!may_feed_successor) use.node->set_input(use.index, &successor);
  }
  journal_.nodes.resize(edited);
  journal_.values.push_back(&old);
  journal_.released.push_back(&old);
  old.hand_over_to(successor);
}

void Rewriter::replace(Node& node, const Operands& replacements) {
  Node* successor = !replacements.empty() && replacements[0].value ? replacements[0].value->producer() : nullptr;
  if (successor && successor->id() >= first_new_node_ && successor->name.empty()) {
    successor->name = node.name;
    successor->extra = node.extra;
  }
  for (size_t i = 0; i < std::min(node.outputs().size(), replacements.size()); ++i) {
    Value* old = node.output(i);
    if (!old || !replacements[i].value) continue;
    replace(*old, *replacements[i].value);
  }
  node.erase();
}

void Rewriter::remove_released() {
  std::unordered_set<const Value*> unlisted;  // Before IR 4, weights are inputs too.
  // Erasing a node releases its inputs in turn.
  for (size_t i = 0; i < journal_.released.size(); ++i) {
    Value& value = *journal_.released[i];
    if (!value.uses().empty() || value.is_overridable() || outside.pins(value)) continue;
    if (Node* node = value.producer(); node && std::ranges::all_of(node->outputs(), is_unused)) node->erase();
    if (!value.initializer() || (value.is_input() && !value.graph().is_main())) continue;
    value.set_initializer(nullptr);
    if (value.is_input()) unlisted.insert(&value);
  }
  if (unlisted.empty()) return;
  std::vector<Value*> inputs(std::from_range, model.graph().inputs());
  std::erase_if(inputs, [&](const Value* input) { return unlisted.contains(input); });
  model.graph().set_inputs(inputs);
}

void Rewriter::change_precision(DataType precision) {
  findings_[*fixing_].footprint.new_precision = precision;
  if (setup_.before_precision_change) setup_.before_precision_change(model);
}

}  // namespace onnxfix
