#include "base/budget.h"
#include "commands.h"
#include "exec/executor.h"
#include "io/model_file.h"
#include "io/test_data.h"
#include "verify/compare.h"

namespace onnxfix {

Action define_run(CLI::App& command) {
  struct Options {
    std::string model;
    std::string test_data;
    Tolerance tolerance{.relative = 1e-3, .absolute = 1e-7};
  };
  const auto options = std::make_shared<Options>();
  command.add_option("MODEL", options->model)->required();
  command.add_option("--test-data", options->test_data)->required();
  command.add_option("--rtol", options->tolerance.relative);
  command.add_option("--atol", options->tolerance.absolute);
  return [options] {
    set_budget({});
    const auto model = ModelFile(options->model).read();
    const TestData data = read_test_data(options->test_data, model->graph());
    const std::vector<Datum> outputs = Executor().run(model->graph(), data.inputs);
    int code = 0;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = model->graph().outputs()[i]->name;
      if (!data.outputs.contains(name)) continue;
      const Comparison comparison = compare(outputs[i], data.outputs.at(name), options->tolerance);
      fmt::println("{}: {}", name, comparison.mismatch.value_or("matches"));
      if (comparison.mismatch) code = 1;
    }
    return code;
  };
}

}  // namespace onnxfix
