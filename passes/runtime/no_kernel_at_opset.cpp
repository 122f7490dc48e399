#include "legalize/opset_change.h"
#include "legalize/support.h"
#include "legalize/workaround.h"

namespace onnxfix {
namespace {

void move_model(Model& model, Rewriter& rewriter) {
  const Target& target = rewriter.target;
  const auto current = model.opset();
  const auto range = target.opset_range();
  if (!target.kernels || !current || !range || !range->contains(*current)) return;
  std::vector<Node*> nodes = nodes_within(model.graph());
  std::erase_if(nodes, [](const Node* node) { return !canonical_domain(node->op().domain).empty(); });
  std::vector<Node*> stuck;
  std::ranges::copy_if(nodes, std::back_inserter(stuck), [&](const Node* node) {
    return kernel_gap(*node, rewriter) && !find_workaround(*node, rewriter.analysis, rewriter.conversions);
  });
  if (stuck.empty()) return;

  const auto has_kernel = [&](const Node* node, int64_t opset) {
    const Schema* schema = find_schema(node->op(), opset);
    return target.kernels->has(node->op().type, opset, bindings_of(*node, schema, rewriter.analysis));
  };
  Ints opsets;
  for (int64_t n = std::max(range->lowest, lowest_target_opset); n <= std::min(range->highest, *newest_opset()); ++n) {
    opsets.push_back(n);
  }
  std::ranges::stable_sort(opsets, {}, [&](int64_t opset) { return std::abs(opset - *current); });
  for (const int64_t opset : opsets) {
    const auto freed = std::ranges::find_if(stuck, [&](const Node* node) { return has_kernel(node, opset); });
    // An op that the opset doesn't have is lowered on the way.
    const auto loses_kernel = [&](const Node* node) {
      return find_schema(node->op(), opset) && has_kernel(node, *current) && !has_kernel(node, opset);
    };
    if (freed == stuck.end() || std::ranges::any_of(nodes, loses_kernel)) continue;
    const OpsetChange change(rewriter, opset);
    if (!change.obstacles().empty()) continue;
    rewriter.report(**freed, "{} has its {} at opset {}, but not at {}", target.name, (*freed)->op(), opset, *current)
        .fix([&] { change.apply(); });
    return;
  }
}

}  // namespace

extern const Rule no_kernel_at_opset{
    .name = "no-kernel-at-opset",
    .summary = "The runtime has a kernel for an op at other opsets, but not at the model's.",
    .symptom = "Could not find an implementation for RandomNormal(22) node with name 'x'",
    .remedy = "With --target, and unless --opset is given, convert the model to the nearest opset that has it.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return conversions.target().is_named && !conversions.opset; },
    .on_model = move_model};

}  // namespace onnxfix
