#include "base/text.h"
#include "reshape/declared_dims.h"

namespace onnxfix {
namespace {

void fix_dims(Model& model, Rewriter& rewriter) {
  Strings symbols;
  Ints sizes;
  for (const Value* input : model.graph().inputs()) {
    if (!input->annotation) continue;
    const bool is_described = rewriter.conversions.set_shapes.contains(input->name);
    for (const Dim& dim : input->annotation->type.dims.value_or(Dims{})) {
      if (dim.size && !input->initializer()) sizes.push_back(*dim.size);
      if (!is_described && !dim.symbol.empty() && !std::ranges::contains(symbols, dim.symbol))
        symbols.push_back(dim.symbol);
    }
  }
  for (const auto& [symbol, size] : rewriter.conversions.set_dims) {
    if (!std::ranges::contains(symbols, symbol)) {
      // The name is gone from a model that has had this done, but the size is there.
      if (std::ranges::contains(sizes, size) || !rewriter.conversions.set_shapes.empty()) continue;
      throw UsageError("--set-dim: no input has a dim named '{}'{}", symbol, did_you_mean(symbol, symbols));
    }
    rewriter.report(model, "the dim '{}' is now {}", symbol, size).fix([&] { substitute_dim(symbol, size, rewriter); });
  }
}

}  // namespace

extern const Rule set_dim{
    .name = "set-dim",
    .summary = "--set-dim asks for a named dim of the inputs to have a fixed size.",
    .remedy = "Declare that size wherever the name stands, and give the outputs the sizes that follow.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.set_dims.empty(); },
    .on_model = fix_dims};

}  // namespace onnxfix
