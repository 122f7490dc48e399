#include "base/budget.h"
#include "commands.h"
#include "io/model_file.h"
#include "legalize/oldest_runtime.h"
#include "report/inspection.h"

namespace onnxfix {

Action define_inspect(CLI::App& command) {
  struct Options {
    std::string model;
    bool verbose = false;
  };
  const auto options = std::make_shared<Options>();
  command.add_option("MODEL", options->model, "The model to describe")->required();
  command.add_flag("-v,--verbose", options->verbose, "List every weight and node too");
  return [options] {
    const BudgetScope scope(Budget{});
    const std::unique_ptr<Model> model = ModelFile(options->model).read();
    Analysis analysis;
    fmt::print("{}{}", inspection(*model, oldest_onnxruntime(*model, analysis)),
               options->verbose ? listing(*model) : "");
    return 0;
  };
}

}  // namespace onnxfix
