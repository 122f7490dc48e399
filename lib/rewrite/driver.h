#pragma once

#include "analysis/analysis.h"
#include "rewrite/rule.h"
#include "rewrite/selection.h"

namespace onnxfix {

class Trials;

/// What the driver is handed.
struct RuleSetup {
  Rules rules;
  Selection selection;
  Conversions conversions;
  /// Null if the model is not to be run.
  const Trials* trials = nullptr;
  /// Called after each fix that frees an axis. The model is then the only reference for what follows at other sizes.
  std::function<void(const Model&)> after_freeing;
  /// Called before a fix that converts the whole model to float16 or to float32.
  std::function<void(const Model&)> before_precision_change;
};

/// Applies the rules until none has anything left to fix. Returns the fixes in the order in which they were
/// made, among the findings that remain open. `analysis` is up to date afterwards.
///
/// Throws UsageError if the selection names an unknown rule. Throws InternalError, with the rule's name, if a rule
/// throws what it shouldn't, fails halfway through a fix, or never finishes.
std::vector<Finding> apply_rules(Model& model, Analysis& analysis, const RuleSetup& setup);

/// Applies the rules of the phase `interface`, which `apply_rules` leaves out, once each and in their order.
/// `setup.conversions.edits` holds what is still to do: see interface_edits.h.
std::vector<Finding> edit_interface(Model& model, const RuleSetup& setup);

/// Throws UsageError, with the nearest name.
const Rule& find_rule(Rules rules, std::string_view name);

/// Throws UsageError if the selection names a rule that isn't among these.
void check_rule_names(const Selection& selection, Rules rules);

}  // namespace onnxfix
