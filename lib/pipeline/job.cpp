#include "pipeline/job.h"

#include "base/text.h"

namespace onnxfix {

TrialOptions DataOptions::load(const Graph& graph) const {
  TrialOptions options{.inputs = {.ranges = ranges, .dims = dims, .seed = seed}};
  if (!test_data.empty()) {
    const std::vector<TestData> sets = read_test_data(test_data, graph);
    options.test_data = sets.front();
    options.later_test_data.assign(sets.begin() + 1, sets.end());
  }
  Strings names;
  for (const Value* input : graph.inputs()) names.push_back(input->name);
  for (const auto& [name, source] : inputs) {
    const auto input = std::ranges::find(graph.inputs(), name, &Value::name);
    if (input == graph.inputs().end())
      throw UsageError("the model has no input '{}'{}", name, did_you_mean(name, names));
    options.inputs.given[name] = read_datum(source, (*input)->annotation.value_or(Annotation{}).type);
  }
  if (rtol || atol) options.tolerance = {.relative = rtol.value_or(1e-3), .absolute = atol.value_or(1e-7)};
  return options;
}

}  // namespace onnxfix
