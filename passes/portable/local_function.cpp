#include "io/limits.h"
#include "rewrite/calls.h"

namespace onnxfix {
namespace {

void inline_all(Model& model, Rewriter& rewriter) {
  if (model.functions().empty()) return;
  bool calls_remain = false;
  for (Node* call : nodes_within(model.graph())) {
    const Function* function = model.find_function(call->op());
    if (!function || call->is_erased()) continue;
    calls_remain = true;
    Report report = rewriter.report(*call, "it calls the local function {}", call->op());
    if (model.node_ids() + function->body->node_count() > max_nodes) {
      throw LimitExceeded("with its functions inlined, the model has more than {} nodes", max_nodes);
    }
    if (can_inline(*call)) {
      report.fix([&] { inline_call(*call, rewriter); });
    } else {
      report.error().help("it must not call itself, and must import the model's opsets, which --opset sees to");
    }
  }
  if (calls_remain) return;
  rewriter.report(model, "no node calls its {} functions", model.functions().size()).fix([&] {
    std::unordered_set<std::string> domains;
    for (const Function* function : std::vector(model.functions())) {
      if (!newest_opset(function->name.domain)) domains.insert(function->name.domain);
      model.erase_function(*function);
    }
    for (const Node* node : nodes_within(model.graph())) domains.erase(node->op().domain);
    std::erase_if(model.opsets.imports, [&](const OpsetImport& entry) { return domains.contains(entry.domain); });
  });
}

}  // namespace

extern const Rule local_function{
    .name = "local-function",
    .summary = "The model defines functions of its own, which small runtimes take for unknown ops.",
    .remedy = "Put each function's body in the place of each call, with that call's attributes.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_model = inline_all};

}  // namespace onnxfix
