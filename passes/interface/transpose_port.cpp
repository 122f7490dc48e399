// The permutation leads from the port's old layout to its new one, so an input needs the inverse behind it:
//
//   --transpose x=0,2,3,1 on float[1,3,8,9]      x: float[1,8,9,3] -> Transpose<perm = [0,3,1,2]> -> ...

#include "base/text.h"
#include "io/metadata.h"
#include "ports.h"
#include "rewrite/type_search.h"

namespace onnxfix {
namespace {

void permute_axes(const ModelPort& port, const Ints& permutation, Rewriter& rewriter) {
  const std::string name = port.value.name;
  Type type = port.declared;
  if (!type.dims)
    type = TypeSearch(rewriter.model, {&port.value}, rewriter.analysis, rewriter.trials).complete(port.value, type);
  const Dims old = type.dims.value_or(Dims(permutation.size()));
  if (old.size() != permutation.size()) {
    throw UsageError("--transpose gives {} for '{}', which is {}", counted(permutation.size(), "axis", "axes"), name,
                     type);
  }
  type.kind = Type::Kind::tensor;
  type.dims = old;
  Ints inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    (*type.dims)[axis] = old[permutation[axis]];
    inverse[permutation[axis]] = static_cast<int64_t>(axis);
  }
  rewriter.report(port.value, "the {} '{}' is transposed to {}", port.noun(), name, type).fix([&] {
    adapt_port(port, type, "Transpose", {{"perm", port.value.is_input() ? inverse : permutation}}, rewriter);
    set_metadata(rewriter.model, transpose_note(final_name(rewriter.conversions.edits, name)),
                 noted_permutation(permutation));
  });
}

void transpose_ports(Model& model, Rewriter& rewriter) {
  for (const auto& [name, permutation] : rewriter.conversions.edits.transposes) {
    for (const ModelPort& port : tensor_ports(model, name, "transpose")) permute_axes(port, permutation, rewriter);
  }
}

}  // namespace

extern const Rule transpose_port{
    .name = "transpose-port",
    .summary = "--transpose asks for an input or output in another layout, such as NHWC.",
    .remedy =
        "Put a Transpose between it and the rest of the model. The metadata entry onnxfix.transpose.NAME notes it. "
        "See docs/interface.md.",
    .phase = Phase::interface,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.edits.transposes.empty(); },
    .on_model = transpose_ports};

}  // namespace onnxfix
