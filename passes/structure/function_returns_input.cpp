#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void give_results_a_node(Graph& body, Rewriter& rewriter) {
  if (body.owner() || !body.function()) return;
  std::unordered_set<const Value*> returned;
  for (size_t i = 0; i < body.outputs().size(); ++i) {
    Value& value = *body.outputs()[i];
    if (!value.is_defined() || (!value.is_input() && returned.insert(&value).second)) continue;
    rewriter
        .report(Use{&body.sink(), i}, "the function returns '{}' {}", value.name,
                value.is_input() ? "as it got it" : "twice")
        .fix([&] { body.set_output(i, rewriter.at_end(body)("Identity", {value})); });
  }
}

}  // namespace

extern const Rule function_returns_input{
    .name = "function-returns-input",
    .summary =
        "A local function returns one of its inputs, or one value twice. The checker passes it, but inlining leaves "
        "a result of the call without a node.",
    .symptom = "ONNX Schema F: failed validating the check: !(it.GetName().empty())",
    .remedy = "Pass the value through an Identity node.",
    .on_graph = give_results_a_node};

}  // namespace onnxfix
