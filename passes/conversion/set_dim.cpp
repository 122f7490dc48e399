// Once a dim is fixed, the graph no longer shows its name. So the model's metadata notes it, which is how a second run
// tells that from a misspelt name.

#include "io/metadata.h"
#include "reshape/declared_dims.h"
#include "rewrite/settable_dims.h"

namespace onnxfix {
namespace {

void fix_dims(Model& model, Rewriter& rewriter) {
  const SettableDims dims(model, rewriter.conversions);
  for (const auto& [name, size] : rewriter.conversions.set_dims) {
    if (!dims.knows(name) && !rewriter.conversions.dims_may_be_absent) {
      throw UsageError("--set-dim: no input has a dim named '{}'{}", name, dim_name_help(name, dims.names()));
    }
    const std::optional<std::string> noted = find_metadata(model, set_dim_note(name));
    // An input that --set-shape describes keeps the name until that rule is through, which may be never.
    const bool is_done = noted == std::to_string(size) && !dims.is_left_to_set(name);
    if (dims.names().contains(name) && !is_done) {
      rewriter.report(model, "the dim '{}' is now {}", name, size).fix([&] {
        substitute_dim(name, size, rewriter);
        set_metadata(model, set_dim_note(name), std::to_string(size));
      });
    } else if (noted && *noted != std::to_string(size) && !dims.comes_with_a_shape(name)) {
      throw UsageError("--set-dim: an earlier run fixed '{}' at {}; --set-shape can change a fixed size", name, *noted);
    }
  }
}

}  // namespace

extern const Rule set_dim{
    .name = "set-dim",
    .summary = "--set-dim asks for a named dim of the inputs to have a fixed size.",
    .remedy =
        "Declare that size wherever the name stands, also in a name such as `past + seq`, and give the outputs the "
        "sizes that follow. The metadata entry onnxfix.set_dim.NAME notes it.",
    .phase = Phase::sizes,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.set_dims.empty(); },
    .on_model = fix_dims};

}  // namespace onnxfix
