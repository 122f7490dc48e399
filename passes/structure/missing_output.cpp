#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void require_an_output(Model& model, Rewriter& rewriter) {
  if (!model.graph().outputs().empty()) return;
  Strings unread;
  for (const Value* value : defined_values(model.graph())) {
    if (value->uses().empty() && (value->producer() || value->initializer())) unread.push_back(value->name);
  }
  rewriter.report(model.graph(), "the graph has no outputs")
      .help("name them with --add-output{}", unread.empty() ? "" : "; nothing reads " + quoted_list(unread, 10));
}

}  // namespace

extern const Rule missing_output{
    .name = "missing-output",
    .summary = "The graph has no outputs. MXNet's exporter lost those that it had folded to an initializer.",
    .symptom = "At least one output should be requested.",
    .remedy =
        "The file doesn't say which were meant. The finding lists the candidates, and --add-output restores them.",
    .phase = Phase::diagnosis,
    .safety = Safety::none,
    .on_model = require_an_output};

}  // namespace onnxfix
