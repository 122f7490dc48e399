#include "retype/half_precision.h"

#include "base/text.h"
#include "retype/exact_operands.h"
#include "retype/half_payoff.h"
#include "retype/half_screening.h"
#include "retype/half_trial.h"
#include "retype/retyping.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

/// A node without a name goes by its first output.
Strings names_of(const Node& node) {
  Strings names{node.op().type, format_as(node.op()), node.name};
  if (node.output()) names.push_back(node.output()->name);
  return names;
}

void keep_as_asked(const Strings& asked, HalfChoice& choice) {
  if (asked.empty()) return;
  const auto is_asked_for = [&](const Node* node) {
    return std::ranges::any_of(names_of(*node),
                               [&](const std::string& name) { return std::ranges::contains(asked, name); });
  };
  choice.keep_nodes("--keep-fp32", is_asked_for);
  choice.keep_weights("--keep-fp32", [&](const Value* weight) {
    return std::ranges::any_of(weight->uses(), is_asked_for, &Use::node);
  });
}

}  // namespace

HalfChoice choose_for_half(Rewriter& rewriter) {
  HalfChoice choice = screen_for_half(rewriter);
  // Some ops don't take float16 at the model's opset.
  choice.nodes = Retyping(rewriter, DataType::float32, DataType::float16, choice.nodes).nodes();
  keep_as_asked(rewriter.conversions.keep_float32, choice);
  keep_exact_operands(rewriter.model.graph(), rewriter.analysis, choice);
  keep_what_saves_nothing(rewriter.analysis, choice);
  if (rewriter.trials && !choice.empty()) try_in_half(*rewriter.trials, rewriter, choice);
  return choice;
}

void check_kept_names(Rewriter& rewriter) {
  const Conversions& conversions = rewriter.conversions;
  if (conversions.keep_float32.empty() || conversions.dims_may_be_absent) return;
  Strings known;
  for (const Graph* graph : all_graphs(rewriter.model)) {
    for (const Node& node : graph->nodes()) known.append_range(names_of(node));
  }
  for (const std::string& name : conversions.keep_float32) {
    // A list of ops may serve many models, so an op that this one lacks is no mistake.
    if (std::ranges::contains(known, name) || find_traits(name)) continue;
    throw UsageError("--keep-fp32: '{}' is neither an op nor a node of the model{}", name, did_you_mean(name, known));
  }
}

}  // namespace onnxfix
