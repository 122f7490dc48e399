#include "legalize/support.h"

namespace onnxfix {
namespace {

using enum DataType;

void cast_indices(Node& node, Rewriter& rewriter) {
  if (node.inputs().size() != 3 || std::ranges::contains(node.inputs(), nullptr) || !kernel_gap(node, rewriter)) return;
  if (rewriter.target.who_lacks(int64)) return;
  const auto type = [&](size_t index) { return rewriter.analysis.element(*node.input(index)); };
  const Target& target = rewriter.target;
  if ((type(0) == int64 && type(1) == int64) ||
      !target.kernels->has("OneHot", *node.opset(), {{{"T1", int64}, {"T2", int64}}}))
    return;
  rewriter
      .report(node, "{} has no OneHot for {} indices with {} depth and {} values", target.name, type(0), type(1),
              type(2))
      .severity_by_target()
      .fix([&] {
        Emitter emit = rewriter.before(node);
        for (const size_t index : {0, 1}) node.set_input(index, &emit.cast(*node.input(index), int64));
      });
}

}  // namespace

extern const Rule onehot_index_type{
    .name = "onehot-index-type",
    .summary = "OneHot has a mix of index, depth and value types for which onnxruntime has no kernel.",
    .symptom = "Could not find an implementation for OneHot(11) node with name 'x'",
    .remedy = "Cast the indices and the depth to int64, which is what the op does with them anyway.",
    .severity = Severity::warning,
    .ops = {"OneHot"},
    .on_node = cast_indices};

}  // namespace onnxfix
