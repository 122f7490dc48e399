#include "base/text.h"
#include "rewrite/stored_tensor.h"

namespace onnxfix {
namespace {

std::string next_step(const std::string& location, const std::string& problem) {
  if (problem.contains("Git LFS")) return "fetch it with `git lfs pull`";
  if (problem.contains("has only"))
    return fmt::format("'{}' is cut off, or is another model's; fetch it again", location);
  const std::string name = location.substr(location.find_last_of("/\\") + 1);
  if (name.empty() || problem.contains("byte count")) return "export the model again";
  return fmt::format("copy '{}' next to the model; the exporter wrote both", name);
}

void report_missing_files(Model& model, Rewriter& rewriter) {
  for (const auto& [location, tensors] : missing_tensors(model)) {
    const std::string& problem = tensors.front().literal->external->problem;
    // The weights' types and shapes are known, so this hides no finding further on.
    rewriter
        .report(model, "'{}' can't be read: {}{}", tensors.front().name(), problem,
                tensors.size() > 1 ? fmt::format("; likewise {}", counted(tensors.size() - 1, "more tensor")) : "")
        .help("{}", next_step(location, problem));
  }
}

}  // namespace

extern const Rule missing_external_data{
    .name = "missing-external-data",
    .summary =
        "Weights are stored in a file that is absent, cut off, a Git LFS pointer, or outside the model's folder.",
    .symptom =
        "Data of TensorProto ( tensor name: w) should be stored in model.onnx.data, but it is not regular file.\n"
        "External data path does not exist: \"model.onnx.data\"\n"
        "External initializer: w offset: 0 size to read: 64 given file_length: 16 are out of bounds or can not be read "
        "in full.",
    .remedy = "None. The finding names the file that is expected.",
    .phase = Phase::diagnosis,
    .safety = Safety::none,
    .on_model = report_missing_files};

}  // namespace onnxfix
