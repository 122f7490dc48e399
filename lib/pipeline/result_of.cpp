#include "pipeline/result_of.h"

#include <chrono>

#include "ir/walk.h"

namespace onnxfix {

ModelSummary summarize(const Model& model, size_t file_size) {
  ModelSummary summary{model.producer_name, model.opset(), 0, file_size};
  if (!model.producer_version.empty()) summary.producer += " " + model.producer_version;
  for (const Graph* graph : all_graphs(model)) summary.nodes += graph->node_count();
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) summary.bytes += literal.stored_size();
  });
  return summary;
}

Failure current_failure() try { throw; } catch (const FileError& error) {
  return {Status::error, error.what()};
} catch (const UsageError& error) {
  return {Status::error, error.what()};
} catch (const Error& error) {
  return {Status::failed, error.what()};
} catch (const std::bad_alloc&) {
  return {Status::failed, "out of memory"};
} catch (const std::system_error& error) {
  return {Status::error, error.what()};
} catch (const InternalError& error) {
  return {Status::error, error.what()};
} catch (const std::exception& error) {
  return {Status::error, InternalError("{}", error.what()).what()};
}

Result result_of(const Job& job, const std::function<void(Result&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  Result result{.input = job.input, .output = job.output};
  try {
    const BudgetScope scope(job.budget);
    work(result);
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    result.status = failure.status;
    result.error = failure.message;
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace onnxfix
