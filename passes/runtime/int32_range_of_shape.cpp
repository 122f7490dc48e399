// onnxruntime follows known sizes through the graph while it loads a model, and takes them for int64 even behind a
// Cast. It then rejects this Range for mixing types, if x has 5 columns:
//
//   n = Gather(Cast<to = int32>(Shape(x)), 1)
//   y = Range(0, n, 1)                              becomes      y = Range(0, 5, 1)

#include "analysis/symbolic_sizes.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void store_known_operands(Model& model, Rewriter& rewriter) {
  std::vector<Use> computed;
  for (Node* node : nodes_within(model.graph())) {
    if (!node->is("Range")) continue;
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      const Value* operand = node->input(i);
      if (operand && !operand->is_stored() && rewriter.analysis.element(*operand) == DataType::int32) {
        computed.push_back({node, i});
      }
    }
  }
  if (computed.empty()) return;

  // The plain analysis loses a partly known shape at the Cast.
  SymbolicSizes sizes(model);
  std::vector<std::pair<Use, int64_t>> known;
  for (const Use& use : computed) {
    const PartialSizes elements = sizes.elements(*use.node->input(use.index));
    if (elements.size() == 1 && elements[0] && elements[0]->number()) known.emplace_back(use, *elements[0]->number());
  }
  for (const auto& [use, number] : known) {
    rewriter.report(*use.node, "its int32 operand '{}' is always {}", use.node->input(use.index)->name, number)
        .fix([&] {
          use.node->set_input(use.index,
                              &rewriter.before(*use.node).scalar(DataType::int32, static_cast<double>(number)));
        });
  }
}

}  // namespace

extern const Rule int32_range_of_shape{
    .name = "int32-range-of-shape",
    .summary =
        "Without int64, a Range counts up to a fixed size that is cast to int32. onnxruntime takes that size for "
        "int64, "
        "and doesn't load the model.",
    .symptom = "Op (Range) [ShapeInferenceError] All inputs to 'Range' op must be of the same type",
    .remedy = "Store the size as a constant.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted =
        [](const Conversions& conversions) { return conversions.target().who_lacks(DataType::int64).has_value(); },
    .on_model = store_known_operands};

}  // namespace onnxfix
