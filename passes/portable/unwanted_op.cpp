#include "legalize/replacement.h"
#include "legalize/spellings.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_unwanted(const Node& node, const Conversions& conversions) {
  return conversions.target().who_lacks(node.op()) && !node.graph().model().find_function(node.op());
}

/// A lowering or a spelling that has no unwanted op among its parts. Null if there is none.
Drawing direct_way(const Node& node, Analysis& analysis, const Conversions& conversions) {
  const auto is_wanted = [&](const Node* part) { return !is_unwanted(*part, conversions); };
  for (const auto drawing : drawings_of(node.op())) {
    const auto drawn = redraw(node, analysis, drawing);
    if (drawn && std::ranges::all_of(nodes_within(drawn->graph().model().graph()), is_wanted)) return drawing;
  }
  return nullptr;
}

/// Whether lowering the node, and its parts in turn, ever gets rid of all unwanted ops. Otherwise, the one that stays.
std::optional<std::string> unavoidable_op(const Node& node, Analysis& analysis, const Conversions& conversions,
                                          int depth) {
  constexpr int max_depth = 4;
  const auto lowered = depth < max_depth ? std::optional(lower(node, analysis)) : std::nullopt;
  if (!lowered || !*lowered) return depth == 0 ? std::nullopt : std::optional(format_as(node.op()));
  Analysis inner;
  for (const Node* part : nodes_within((*lowered)->graph().model().graph())) {
    if (!is_unwanted(*part, conversions) || direct_way(*part, inner, conversions)) continue;
    if (auto op = unavoidable_op(*part, inner, conversions, depth + 1)) return op;
  }
  return std::nullopt;
}

void lower_unwanted(Node& node, Rewriter& rewriter) {
  if (!is_unwanted(node, rewriter.conversions) || rewriter.has_open_error(node)) return;
  Report report = rewriter.report(node, "{} rules out {}", *rewriter.target.who_lacks(node.op()), node.op());
  if (const Drawing drawing = direct_way(node, rewriter.analysis, rewriter.conversions)) {
    fix_by_lowering(report, node, rewriter, drawing);
  } else if (const auto op = unavoidable_op(node, rewriter.analysis, rewriter.conversions, 0)) {
    report.help("it can only be written with {}, which is ruled out too", *op);
  } else {
    fix_by_lowering(report, node, rewriter);
  }
}

void drop_imports(Model& model, Rewriter& rewriter) {
  std::unordered_set<std::string_view> used;
  for (const Graph* graph : all_graphs(model)) {
    for (const Node& node : graph->nodes()) used.insert(node.op().domain);
  }
  for (const OpsetImport& entry : std::vector(model.opsets.imports)) {
    const auto who = rewriter.target.who_lacks(OpName("*", entry.domain));
    if (!who || used.contains(entry.domain)) continue;
    rewriter.report(model, "{} rules out the domain '{}', which no node uses", *who, entry.domain).warning().fix([&] {
      std::erase_if(model.opsets.imports, [&](const OpsetImport& other) { return other.domain == entry.domain; });
    });
  }
}

}  // namespace

extern const Rule unwanted_op{
    .name = "unwanted-op",
    .summary = "--without or the target rules out an op that the model uses, or its whole domain.",
    .symptom = "OpenVINO does not support the following ONNX operations: com.microsoft.FusedConv",
    .remedy = "Write it in other standard ops, if onnxfix has a lowering or another spelling for it.",
    .phase = Phase::conversions,
    .wanted =
        [](const Conversions& conversions) {
          return !conversions.target().lacks.ops.empty() || !conversions.target().ruled_out.ops.empty();
        },
    .handles_references = true,
    .on_model = drop_imports,
    .on_node = lower_unwanted};

}  // namespace onnxfix
