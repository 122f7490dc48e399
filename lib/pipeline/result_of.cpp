#include "pipeline/result_of.h"

#include <chrono>

#include "ir/walk.h"

namespace onnxfix {

ModelSummary summarize(const ModelFile& file, const Model& model) {
  ModelSummary summary{model.producer_name, model.opset(), 0, file.content().size()};
  if (!model.producer_version.empty()) summary.producer += " " + model.producer_version;
  for (const Graph* graph : all_graphs(model)) summary.nodes += graph->node_count();
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) summary.bytes += literal.stored_size();
  });
  return summary;
}

Result result_of(const Job& job, const std::function<void(Result&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  Result result{.input = job.input, .output = job.output};
  const auto end_with = [&](Status status, const std::exception& error) {
    result.status = status;
    result.error = error.what();
  };
  try {
    set_budget(job.budget);
    work(result);
  } catch (const FileError& error) {
    end_with(Status::error, error);
  } catch (const UsageError& error) {
    end_with(Status::error, error);
  } catch (const std::system_error& error) {
    end_with(Status::error, error);
  } catch (const std::exception& error) {
    end_with(Status::failed, error);
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace onnxfix
