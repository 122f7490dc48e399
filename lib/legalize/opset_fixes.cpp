#include "legalize/opset_fixes.h"

#include <map>
#include <set>

#include "base/text.h"
#include "legalize/difference_guard.h"
#include "legalize/opset_change.h"
#include "rewrite/calls.h"

namespace onnxfix {
namespace {

/// In a body, types vary by call. Whether an op in it loses one of those that the calls pass in.
bool loses_passed_type(const Function& function, std::span<Node* const> calls, int64_t opset, Analysis& analysis) {
  std::set<DataType> passed;
  for (const Node* call : calls) {
    for (const Value* input : call->inputs()) passed.insert(input ? analysis.element(*input) : DataType::undefined);
  }
  for (const Graph* graph : graphs_within(*function.body)) {
    for (const Node& node : graph->nodes()) {
      const Schema* source = canonical_domain(node.op().domain).empty() ? find_schema(node) : nullptr;
      const Schema* target = source ? find_schema(node.op(), opset) : nullptr;
      if (!target || !node.input(0) || !target->input(0) || !source->input(0)) continue;
      const auto is_lost = [&](DataType type) {
        return source->input(0)->allows(type) && !target->input(0)->allows(type);
      };
      if (!is_known(analysis.element(*node.input(0))) && std::ranges::any_of(passed, is_lost)) return true;
    }
  }
  return false;
}

/// The functions whose conversion depends on the call, and those that call them.
std::set<const Function*> functions_to_inline(const OpsetChange& change, const Calls& calls, int64_t opset,
                                              Rewriter& rewriter) {
  std::vector<const Function*> queue;
  for (const OpsetObstacle& obstacle : change.obstacles()) queue.push_back(obstacle.node->graph().function());
  for (const auto& [function, nodes] : calls) {
    // A function's constants are Constant nodes, which before opset 9 can't hold a shape.
    if (opset < 9 || loses_passed_type(*function, nodes, opset, rewriter.analysis)) queue.push_back(function);
  }
  std::set<const Function*> found;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Function* function = queue[next];
    if (!function || !found.insert(function).second || !calls.contains(function)) continue;
    for (const Node* call : calls.at(function)) queue.push_back(call->graph().function());
  }
  return found;
}

/// One level at a time: the driver comes back for the calls that this uncovers.
bool inline_functions(const OpsetChange& change, int64_t opset, Rewriter& rewriter) {
  Calls calls = calls_by_function(rewriter.model);
  const auto needed = functions_to_inline(change, calls, opset, rewriter);
  bool changed = false;
  for (const Function* function : std::vector(rewriter.model.functions())) {
    if (!needed.contains(function)) continue;
    if (calls[function].empty()) {
      changed |= rewriter.report(*function->body, "the function {} is not called", function->name).fix([&] {
        rewriter.model.erase_function(*function);
      });
    }
    size_t calls_left = calls[function].size();
    for (Node* call : calls[function]) {
      if (call->is_erased() || !can_inline(*call) || rewriter.analysis.conflict(*call)) continue;
      // Functions that call each other twice over expand exponentially.
      constexpr size_t max_nodes = 1'000'000;
      if (rewriter.model.node_ids() > max_nodes)
        throw LimitExceeded("with its functions inlined, the model has more than {} nodes", max_nodes);
      changed |= rewriter.report(*call, "{} is inlined, since its conversion depends on the call", call->op()).fix([&] {
        inline_call(*call, rewriter);
        if (--calls_left == 0) rewriter.model.erase_function(*function);
      });
    }
  }
  return changed;
}

/// If only differences from onnxruntime stand in the way, going by the standard is an unsafe fix.
void report_obstacles(const OpsetChange& change, std::string_view domain, int64_t opset, Rewriter& rewriter) {
  const OpsetChange by_standard(rewriter, opset, domain, OnDifference::follow_standard);
  for (const auto& [node, reason] : change.obstacles()) {
    if (rewriter.has_open_error(*node)) continue;
    Report report =
        rewriter.report(*node, "{} can't go from opset {} to {}: {}", node->op(), *node->opset(), opset, reason);
    report.error().help("choose an opset nearer to {}, or export the model again for {}", *node->opset(), opset);
    if (by_standard.obstacles().empty() && offer_standard(report, [&] { by_standard.apply(); })) return;
  }
}

}  // namespace

void convert_or_report(Rewriter& rewriter, std::string_view domain, int64_t opset, std::string_view cause) {
  const OpsetChange change(rewriter, opset, domain);
  if (domain.empty() && inline_functions(change, opset, rewriter)) return;
  if (!change.obstacles().empty()) return report_obstacles(change, domain, opset, rewriter);
  rewriter
      .report(rewriter.model, "{}, and the model has {}; converting it rewrites {}", cause,
              *rewriter.model.opset(domain), counted(change.rewritten_nodes(), "node"))
      .fix([&] { change.apply(); });
}

void fit_to_target(Rewriter& rewriter, std::string_view domain, int64_t nearest) {
  const Conversions& conversions = rewriter.conversions;
  const int64_t opset = *rewriter.model.opset(domain);
  const std::string cause = fmt::format("the {} opset{}{} that {} takes is {}", nearest < opset ? "newest" : "oldest",
                                        domain.empty() ? "" : " of ", domain, conversions.target().name, nearest);
  if (domain.empty() && conversions.opset) {
    if (conversions.opset == opset)
      rewriter.report(rewriter.model, "{}, but --opset asks for {}", cause, opset).warning();
  } else if (conversions.target().is_named) {
    convert_or_report(rewriter, domain, nearest, cause);
  } else {
    rewriter.report(rewriter.model, "{}, and the model has {}", cause, opset)
        .warning()
        .help("--target onnxruntime converts it");
  }
}

void repair_form(Node& node, int64_t from, Rewriter& rewriter, std::string_view defect) {
  const int64_t opset = *node.opset();
  const std::string_view domain = canonical_domain(node.op().domain);
  // On the way up to an opset that the user asked for, the node can stay as it is.
  const bool goes_up_anyway = domain.empty() && from > opset && rewriter.conversions.opset >= from;
  const auto move_model = [&] {
    // The conversion would bring it straight back down.
    const auto range = rewriter.target.is_named ? rewriter.target.opset_range() : std::nullopt;
    if (domain.empty() && from > rewriter.conversions.opset.value_or(range ? range->highest : from)) return false;
    const OpsetChange change(rewriter, from, domain);
    if (!change.obstacles().empty()) return false;
    rewriter.report(node, "{}, so the model goes from opset {} to {}", defect, opset, from).fix([&] {
      change.apply();
    });
    return true;
  };
  // Written in other ops, a quantizer leaves float weights behind, which a runtime may quantize again more coarsely.
  const bool keeps_quantizer = from > opset && has_trait(node, Trait::quantized);
  const bool moves_first = goes_up_anyway || keeps_quantizer;
  if (moves_first && move_model()) return;

  const auto parts = node.subgraphs().empty() ? restated(node, from, rewriter.analysis)
                                              : std::unexpected<std::string>("it has subgraphs");
  if (parts) {
    rewriter.report(node, "{}", defect).fix([&] { parts->replace(node, rewriter); });
  } else if ((from < opset && domain.empty()) || from == opset || moves_first || !move_model()) {
    rewriter.report(node, "{}, and can't be rewritten for opset {}: {}", defect, opset, parts.error())
        .help("export the model again for one opset");
  }
}

}  // namespace onnxfix
