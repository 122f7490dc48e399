#include "rewrite/calls.h"

#include "rewrite/inlining.h"

namespace onnxfix {

namespace {

/// Whether inlining it, and all that it calls, would go on for ever. `open` says so for each function met so far.
bool leads_to_recursion(const Function& function, std::map<const Function*, bool>& open) {
  if (const auto [entry, is_new] = open.try_emplace(&function, true); !is_new) return entry->second;
  return open[&function] = std::ranges::any_of(nodes_within(*function.body), [&](const Node* node) {
           const Function* called = node->graph().model().find_function(node->op());
           return called && leads_to_recursion(*called, open);
         });
}

}  // namespace

Calls calls_by_function(const Model& model) {
  Calls calls;
  for (Graph* graph : all_graphs(model)) {
    for (Node& node : graph->nodes()) {
      if (const Function* function = model.find_function(node.op())) calls[function].push_back(&node);
    }
  }
  return calls;
}

bool can_inline(const Node& call) {
  const Function* function = call.graph().model().find_function(call.op());
  if (!function || call.graph().function() || call.inputs().size() > function->body->inputs().size()) return false;
  if (std::map<const Function*, bool> open; leads_to_recursion(*function, open)) return false;
  return std::ranges::all_of(function->opsets.imports, [&](const OpsetImport& entry) {
    return call.graph().opset(entry.domain).value_or(entry.version) == entry.version;
  });
}

void inline_call(Node& call, Rewriter& rewriter) {
  const Function& function = *rewriter.model.find_function(call.op());
  for (const OpsetImport& entry : function.opsets.imports) rewriter.model.opsets.set(entry.domain, entry.version);
  const Attributes arguments = function.arguments(call.attributes());
  Emitter emit = rewriter.before(call);
  rewriter.replace(call, inline_graph(*function.body, call.inputs(), &arguments, emit));
}

bool inline_calls_with(DataType type, Rewriter& rewriter) {
  const auto has_type = [&](const Value* value) { return value && rewriter.analysis.element(*value) == type; };
  std::vector<Node*> calls = nodes_within(rewriter.model.graph());
  std::erase_if(calls, [&](const Node* node) {
    return !can_inline(*node) ||
           !(std::ranges::any_of(node->inputs(), has_type) || std::ranges::any_of(node->outputs(), has_type));
  });
  bool inlined = false;
  for (Node* call : calls) {
    inlined |= rewriter.report(*call, "inlined {}, so that its {} values can change their type", call->op(), type)
                   .warning()
                   .meaning(Meaning::preserved)
                   .fix([&] { inline_call(*call, rewriter); });
  }
  return inlined;
}

}  // namespace onnxfix
