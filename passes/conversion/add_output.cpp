#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void add_requested_outputs(Model& model, Rewriter& rewriter) {
  Graph& graph = model.graph();
  const std::vector<Value*> values = defined_values(graph);
  for (const std::string& name : rewriter.conversions.add_outputs) {
    if (std::ranges::contains(graph.outputs(), name, &Value::name)) continue;
    const auto found = std::ranges::find_last(values, name, &Value::name);
    if (found.empty()) {
      Strings names;
      for (const Value* value : values) names.push_back(value->name);
      throw UsageError("--add-output: the main graph has no value '{}'{}", name, did_you_mean(name, names));
    }
    Value& value = *found.front();
    rewriter.report(value, "'{}' is an output now", name).fix([&] {
      rewriter.change_output(name, PortChange::Kind::added);
      graph.add_output(value, {rewriter.analysis.type(value)});
    });
  }
}

}  // namespace

extern const Rule add_output{
    .name = "add-output",
    .summary = "--add-output names a value that should be an output: one that the exporter lost, or one to look at.",
    .remedy = "Append it to the model's outputs, with its inferred type.",
    // Before any fix can remove the value for being unused.
    .phase = Phase::order,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.add_outputs.empty(); },
    .on_model = add_requested_outputs};

}  // namespace onnxfix
