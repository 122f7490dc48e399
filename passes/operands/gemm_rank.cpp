// Gemm takes matrices, but the dense layers of several frameworks take any tensor, in one of two ways. The size of the
// weight tells which was meant:
//
//   Gemm(x: [n,8,2,2], w: [32,10])      becomes      Gemm(Flatten(x), w)
//   Gemm(x: [n,5,32], w: [32,10])       becomes      MatMul(x, w)

#include <ranges>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The declared dims of the result, or of what layers of the same rank make of it.
std::optional<Dims> declared_dims(const Value* value) {
  constexpr int longest_chain = 256;
  for (int step = 0; value && step < longest_chain; ++step) {
    for (const Use& use : value->uses()) {
      if (use.is_graph_output()) return use.node->graph().output_annotation(use.index).type.dims;
    }
    if (value->annotation && value->annotation->type.dims) return value->annotation->type.dims;
    const Node* reader = value->uses().size() == 1 ? value->uses()[0].node : nullptr;
    const bool keeps_rank =
        reader && reader->is_any_of({"Gemm", "Relu", "LeakyRelu", "Elu", "Sigmoid", "Tanh", "Identity", "Dropout"});
    value = keeps_rank ? reader->output() : nullptr;
  }
  return std::nullopt;
}

/// The first axis from which the sizes multiply to `inner`.
std::optional<int64_t> flattening_axis(const Type& type, int64_t inner) {
  std::optional<int64_t> found;
  double product = 1;
  for (int64_t axis = *type.rank() - 1; axis > 0 && type.size(axis); --axis) {
    product *= static_cast<double>(*type.size(axis));
    if (product == static_cast<double>(inner)) found = axis;
  }
  return found;
}

void use_matmul(Node& node, Rewriter& rewriter) {
  Emitter emit = rewriter.before(node);
  Attributes broadcast;
  if (emit.opset() < 7) broadcast.set({"broadcast", int64_t{1}});
  const auto scaled = [&](Value& value, const char* factor) -> Value& {
    const float number = node.attributes().get<float>(factor, 1);
    if (number == 1) return value;
    return emit("Mul", {value, emit.like(*node.input(0), number)}, broadcast);
  };
  Value* weight = node.input(1);
  if (node.attributes().flag("transB")) weight = &emit("Transpose", {weight});
  Value* result = &scaled(emit("MatMul", {node.input(0), weight}), "alpha");
  if (node.input(2)) result = &emit("Add", {result, scaled(*node.input(2), "beta")}, broadcast);
  rewriter.replace(node, {result});
}

void flatten_operand(Node& node, size_t index, int64_t axis, Rewriter& rewriter) {
  node.set_input(index, &rewriter.before(node)("Flatten", {node.input(index)}, {{"axis", axis}}));
}

/// Caffe stores the weights as [1, 1, N, K], or with the axes of the image that they apply to.
void flatten_weight(Node& node, const Type& weight, Rewriter& rewriter) {
  const auto is_one = [](const Dim& dim) { return dim.size == 1; };
  const bool padded = std::ranges::all_of(*weight.dims | std::views::take(*weight.rank() - 2), is_one);
  if (!padded && !node.attributes().flag("transB")) return;
  rewriter.report(node, "Gemm takes a matrix, but its weight is {}", weight).fix([&] {
    flatten_operand(node, 1, padded ? *weight.rank() - 1 : 1, rewriter);
  });
}

void make_matrices(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || !node.input(1) || !node.output()) return;
  const Type x = rewriter.analysis.type(*node.input(0));
  const Type weight = rewriter.analysis.type(*node.input(1));
  if (weight.rank() > 2) return flatten_weight(node, weight, rewriter);
  if (x.rank().value_or(2) == 2 || x.rank() == 0 || weight.rank() != 2 || node.attributes().flag("transA")) return;
  const auto inner = weight.size(node.attributes().flag("transB") ? 1 : 0);
  if (!inner) return;
  const auto axis = flattening_axis(x, *inner);
  const bool last_fits = x.size(-1) == inner;
  if (!axis && !last_fits) return;

  // If both readings fit, the axes between are 1 and only the result's rank depends on the choice.
  const std::optional<Dims> declared = declared_dims(node.output());
  const bool as_image = x.rank() == 4 && axis == 1 && declared && declared->size() == 4 && (*declared)[2].size == 1 &&
                        (*declared)[3].size == 1;
  const bool keeps_rank = declared ? std::ssize(*declared) == x.rank() : x.rank() == 3;
  if (last_fits && !as_image && (axis != 1 || keeps_rank)) {
    rewriter.report(node, "Gemm takes a matrix, but is applied to the last axis of {}", x).fix([&] {
      use_matmul(node, rewriter);
    });
    return;
  }
  rewriter.report(node, "Gemm takes a matrix, but {} is not flattened", x).fix([&] {
    flatten_operand(node, 0, *axis, rewriter);
    Value& result = *node.output();
    if (as_image) rewriter.replace(result, rewriter.after(result)("Unsqueeze", {result}, {{"axes", Ints{2, 3}}}));
  });
}

}  // namespace

extern const Rule gemm_rank{
    .name = "gemm-rank",
    .summary = "Gemm is given a tensor that is no matrix, as the dense layers of MXNet, Caffe2 and MATLAB allow.",
    .symptom = "[ShapeInferenceError] First input does not have rank 2",
    .remedy =
        "Flatten it if its trailing sizes multiply to the weight's. Use MatMul and Add if only its last axis "
        "fits. If both fit, the declared rank of the result decides.",
    .meaning = Meaning::supplied,
    .ops = {"Gemm"},
    .on_node = make_matrices};

}  // namespace onnxfix
