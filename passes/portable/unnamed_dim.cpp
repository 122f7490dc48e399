#include <ranges>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void name_dims(Model& model, Rewriter& rewriter) {
  for (Value* input : required_inputs(model.graph())) {
    if (!input->annotation || !input->annotation->type.dims) continue;
    for (auto [axis, dim] : std::views::enumerate(*input->annotation->type.dims)) {
      if (!dim.is_unknown()) continue;
      // The name is also a variable in the formulas of some runtimes, so it is made of letters and digits alone.
      const std::string name = rewriter.fresh_name(fmt::format("dim{}x{}", input->id(), axis));
      rewriter
          .report(*input, "axis {} of '{}' is dynamic without a name, and is called {} now", axis, input->name, name)
          .fix([&] {
            rewriter.change_input(input->name, PortChange::Kind::shape);
            dim = Dim::named(name);
          });
    }
  }
}

}  // namespace

extern const Rule unnamed_dim{
    .name = "unnamed-dim",
    .summary = "An input has a dynamic dim without a name, which some runtimes take for a size of 0.",
    .remedy = "Give it a name of its own.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_model = name_dims};

}  // namespace onnxfix
