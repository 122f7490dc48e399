#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void make_dense(Value& weight, Rewriter& rewriter) {
  const LiteralRef sparse = weight.initializer();
  // No standard op takes a sparse tensor. A custom one may.
  const auto needs_dense = [](const Use& use) {
    const Schema* schema = find_schema(*use.node);
    return schema ? schema->standard : use.node->graph().model().find_function(use.node->op()) != nullptr;
  };
  if (!sparse->sparse || sparse->defect() || std::ranges::none_of(weight.uses(), needs_dense)) return;

  Report report = rewriter.report(weight, "'{}' is sparse, but its readers take dense tensors", weight.name);
  Literal dense;
  try {
    constexpr size_t largest = size_t{1} << 30;
    const size_t size = Literal{.type = sparse->type, .dims = sparse->shape()}.raw_size();
    require(size <= largest, "it would take {}", format_size(size));
    dense = *Literal::of(sparse->load());
  } catch (const Invalid& error) {
    report.help("it can't be made dense, since {}; export the model again", error.what());
    return;
  }
  dense.extra = sparse->extra;
  report.fix([&] {
    weight.set_initializer(std::make_shared<Literal>(std::move(dense)));
    if (weight.annotation && weight.annotation->type.dims) weight.annotation->type.kind = Type::Kind::tensor;
  });
}

}  // namespace

extern const Rule sparse_initializer{
    .name = "sparse-initializer",
    .summary =
        "A standard op reads a sparse initializer. onnxruntime makes it dense as it loads, but the checker refuses.",
    .symptom = "W typestr: T, has unsupported type: sparse_tensor(float16)",
    .remedy = "Store it as a dense tensor, of up to 1 GiB.",
    .phase = Phase::order,
    .on_graph = [](Graph& graph, Rewriter& rewriter) {
      for (Value* weight : graph.initializers()) make_dense(*weight, rewriter);
    }};

}  // namespace onnxfix
