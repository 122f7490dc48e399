#include <limits>
#include <set>

#include "base/text.h"
#include "io/data_layout.h"
#include "io/data_users.h"
#include "io/encode.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_movable(const Value* weight) {
  const Literal& literal = *weight->initializer();
  return !literal.external && !literal.sparse && literal.type != DataType::string && !literal.defect() &&
         literal.raw_size() >= smallest_external;
}

std::string unused_location(const Model& model, const std::string& wanted) {
  const std::set<std::string> used = data_locations(model);
  std::string location = wanted;
  for (int number = 2; used.contains(location); ++number) location = fmt::format("{}.{}", wanted, number);
  return location;
}

void externalize(Model& model, Rewriter& rewriter) {
  if (rewriter.conversions.storage == Storage::embedded) return;
  std::vector<Value*> weights;
  for (const Graph* graph : graphs_within(model.graph()))
    std::ranges::copy_if(graph->initializers(), std::back_inserter(weights), is_movable);
  size_t size = 0;
  for (const Value* weight : weights) size += weight->initializer()->stored_size();
  const bool asked = rewriter.conversions.storage == Storage::external;
  // Encoding is the only way to know the exact size, and only a model this large is worth it.
  const bool too_large = !asked && size > 1 << 30 && encode_model(model).size() > std::numeric_limits<int>::max();
  if (weights.empty() || !(asked || too_large)) return;

  const std::string location = unused_location(model, rewriter.conversions.data_file);
  rewriter
      .report(model, "{} of {} go to '{}'{}", counted(weights.size(), "weight"), format_size(size), location,
              too_large ? ", since one file can't pass 2 GiB" : "")
      .fix([&] {
        DataLayout layout;
        for (Value* weight : weights) weight->set_initializer(layout.append(*weight->initializer(), location));
      });
}

}  // namespace

extern const Rule external_data{
    .name = "external-data",
    .summary = "--external-data was given, or the result would pass protobuf's limit of 2 GiB.",
    .symptom = "Message onnx.ModelProto exceeds maximum protobuf size of 2GB",
    .remedy = "Move the initializers of 1 KiB or more to the file OUT.data. Those that are external already stay.",
    // After every rule that may add or widen a weight.
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .wanted = [](const Conversions&) { return true; },
    .on_model = externalize};

}  // namespace onnxfix
