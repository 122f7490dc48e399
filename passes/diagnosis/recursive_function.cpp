#include <ranges>

#include "base/text.h"
#include "ir/components.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void report_recursion(Model& model, Rewriter& rewriter) {
  const std::vector<Function*>& functions = model.functions();
  std::unordered_map<const Function*, size_t> position;
  for (const Function* function : functions) position.emplace(function, position.size());
  Dependencies calls;
  for (const Function* function : functions) {
    std::vector<size_t>& callees = calls.needs.emplace_back();
    for (const Graph* graph : graphs_within(*function->body)) {
      for (const Node& node : graph->nodes()) {
        if (const Function* callee = model.find_function(node.op())) callees.push_back(position[callee]);
      }
    }
  }
  for (const std::vector<size_t>& cycle : calls.cycles()) {
    Strings others;
    for (const size_t index : cycle | std::views::drop(1)) others.push_back(format_as(functions[index]->name));
    rewriter
        .report(*functions[cycle.front()]->body, "the function calls itself{}",
                others.empty() ? "" : ", by way of " + quoted_list(others, 10))
        .help("ONNX has no recursion; write it as a Loop");
  }
}

}  // namespace

extern const Rule recursive_function{
    .name = "recursive-function",
    .summary =
        "A local function calls itself, directly or through others. Runtimes inline functions, and can't finish.",
    .symptom = "Cycle detected in model-local function references. Model-local functions must not be recursive.",
    .remedy = "None. The finding lists the functions.",
    .phase = Phase::order,
    .safety = Safety::none,
    .on_model = report_recursion};

}  // namespace onnxfix
