#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void guard_training(Model& model, Rewriter& rewriter) {
  const auto harm = rewriter.outside.harm_to_training(model, rewriter.analysis);
  if (!harm) return;
  rewriter.report(model, "the model's training graphs would no longer fit it: {}", *harm)
      .help("remove its training_info if it is only for inference, or leave out the conversion");
}

}  // namespace

extern const Rule training_graph{
    .name = "training-graph",
    .summary =
        "The model has training graphs, which share its opsets, weights and values, and a fix has changed one of "
        "those. onnxfix doesn't edit training graphs.",
    .remedy = "None: the model is refused, since half of it would be converted. Fixes that leave them whole are made.",
    .phase = Phase::diagnosis,
    .on_model = guard_training};

}  // namespace onnxfix
