#include "retype/operand_types.h"

namespace onnxfix {
namespace {

/// Whether nothing is lost in casting the value: its type is narrower, or it was cast from that type.
bool casts_exactly(const Value& value, DataType type, Analysis& analysis) {
  const Node* node = value.producer();
  const Value& source = node && node->is("Cast") && node->input(0) ? *node->input(0) : value;
  return holds_all(type, analysis.element(value)) || analysis.element(source) == type;
}

void match_branches(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const std::vector<Graph*> branches = node.subgraphs();
  const auto fits = [&](const Graph* branch) { return branch->outputs().size() == node.outputs().size(); };
  if (branches.size() != 2 || !std::ranges::all_of(branches, fits)) return;

  for (size_t i = 0; i < node.outputs().size(); ++i) {
    const Value& first = *branches[0]->outputs()[i];
    const Value& second = *branches[1]->outputs()[i];
    if (!node.output(i) || !analysis.type(first).is_tensor() || !analysis.type(second).is_tensor()) continue;
    const DataType a = analysis.element(first);
    const DataType b = analysis.element(second);
    std::optional<DataType> type = a != b ? promote(a, b) : std::nullopt;
    if (!type) continue;
    const auto is_exact = [&](DataType to) {
      return casts_exactly(first, to, analysis) && casts_exactly(second, to, analysis);
    };
    const auto expected = expected_type(*node.output(i), analysis);
    if ((expected == a || expected == b) && is_exact(*expected)) type = expected;

    Report report = rewriter.report(*node.output(i), "the branches give '{}' as {} and as {}; {} serves for both",
                                    node.output(i)->name, a, b, *type);
    if (!is_exact(*type) && expected != type) report.unsafe().help("large integers would be rounded");
    report.fix([&] {
      for (Graph* branch : branches) {
        if (analysis.element(*branch->outputs()[i]) != *type) rewriter.supply(*branch->outputs()[i]);
        cast_use({&branch->sink(), i}, *type, rewriter);
      }
      analysis.refresh(node);
    });
  }
}

}  // namespace

extern const Rule if_branch_types{
    .name = "if-branch-types",
    .summary = "The branches of an If return different element types.",
    .symptom = "Op (If) [TypeInferenceError] Mismatched tensor element type: source=9 target=2",
    .remedy = "Cast one branch: to the type that the readers need if nothing is lost, and otherwise to the wider type.",
    .meaning = Meaning::supplied,
    .ops = {"If"},
    .on_node = match_branches};

}  // namespace onnxfix
