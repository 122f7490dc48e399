#include <array>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The types of indices, depth and values for which onnxruntime has a kernel.
constexpr auto kernels = std::to_array<std::array<DataType, 3>>({
    {int64, int64, int64},
    {float32, int64, int64},
    {int64, int64, string},
    {float32, int64, string},
    {int64, int64, float32},
    {int32, int32, float32},
    {int32, float32, float32},
    {float32, float32, float32},
    {int64, float32, int32},
    {int64, float32, float32},
    {int64, int32, float32},
});

void cast_indices(Node& node, Rewriter& rewriter) {
  if (node.inputs().size() != 3 || std::ranges::contains(node.inputs(), nullptr)) return;
  std::array<DataType, 3> types{};
  std::ranges::transform(node.inputs(), types.begin(),
                         [&](const Value* input) { return rewriter.analysis.element(*input); });
  if (!std::ranges::all_of(types, is_known) || std::ranges::contains(kernels, types)) return;
  if (!std::ranges::contains(kernels, std::array{int64, int64, types[2]})) return;
  rewriter
      .report(node, "onnxruntime has no OneHot for {} indices with {} depth and {} values", types[0], types[1],
              types[2])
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
