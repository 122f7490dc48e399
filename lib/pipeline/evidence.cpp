#include "pipeline/evidence.h"

#include <deque>
#include <set>

#include "exec/executor.h"
#include "ir/clone.h"
#include "pipeline/attempt.h"
#include "rewrite/driver.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

using Guesses = decltype(Selection::guesses);

bool gives_outputs_of_set(Attempt& attempt, const TrialOptions& options) {
  const Graph& graph = attempt.model->graph();
  const InputOptions inputs = options.inputs_with_test_data();
  try {
    const auto outputs = Executor(inputs.seed).run(graph, make_test_inputs(graph, attempt.analysis, {}, inputs).feed);
    const Tolerance tolerance = options.tolerance.value_or(end_to_end_tolerance(*attempt.model));
    return !compare_outputs(graph, outputs, options.test_data->outputs, tolerance).mismatch;
  } catch (const Error&) {
    return false;
  }
}

bool gives_stored_outputs(Attempt& attempt, const TrialOptions& options) {
  return std::ranges::all_of(options.for_each_test_set(),
                             [&](const TrialOptions& set) { return gives_outputs_of_set(attempt, set); });
}

/// Each way to take one more guess: for all findings of a rule at once, and for each on its own if they are few.
std::vector<Guesses> extensions(const Guesses& taken, const std::vector<Finding>& findings) {
  constexpr size_t most_taken_singly = 4;
  std::map<std::string, std::vector<const Finding*>> by_rule;
  for (const Finding& finding : findings) {
    if (!finding.fixed && finding.safety == Safety::unsafe) by_rule[finding.rule].push_back(&finding);
  }
  std::vector<Guesses> result;
  const auto add = [&](const std::string& key, size_t alternatives) {
    for (size_t choice = 0; choice < alternatives && !taken.contains(key); ++choice)
      result.emplace_back(taken)[key] = choice;
  };
  for (const auto& [rule, open] : by_rule) add(rule, std::ranges::max(open, {}, &Finding::alternatives)->alternatives);
  for (const auto& [rule, open] : by_rule) {
    if (open.size() == 1 || open.size() > most_taken_singly) continue;
    for (const Finding* finding : open) add(finding->key(), finding->alternatives);
  }
  return result;
}

/// Matching outputs refute what a heuristic rule suspects. False if other errors remain.
bool overrule_heuristics(const Attempt& attempt, Rules rules, Selection& selection) {
  for (const Finding& finding : attempt.findings) {
    if (!finding.is_open_error()) continue;
    if (!find_rule(rules, finding.rule).heuristic) return false;
    selection.refuted.insert(finding.key());
  }
  return true;
}

}  // namespace

Selection fit_to_test_data(const Model& model, const RuleSetup& setup, const TrialOptions& options) {
  constexpr int most_tries = 200;
  if (setup.selection.unsafe) {
    Attempt as_asked(clone(model), setup);
    if (gives_stored_outputs(as_asked, options)) return setup.selection;
  }

  // Breadth first, so that the first match is a smallest one.
  std::deque<Guesses> queue(1);
  std::set<Guesses> seen;
  for (int tries = 0; tries < most_tries && !queue.empty(); ++tries, queue.pop_front()) {
    RuleSetup guessing = setup;
    Selection& trial = guessing.selection;
    trial.unsafe = false;
    trial.has_evidence = true;
    trial.guesses = queue.front();
    Attempt attempt(clone(model), guessing);
    const std::vector<Guesses> further = extensions(trial.guesses, attempt.findings);
    if (tries == 0 && further.empty() && !attempt.has_open_errors()) break;
    if (gives_stored_outputs(attempt, options) && overrule_heuristics(attempt, setup.rules, trial)) {
      trial.has_evidence = tries > 0;
      return trial;
    }
    std::ranges::copy_if(further, std::back_inserter(queue),
                         [&](const Guesses& next) { return seen.insert(next).second; });
  }
  return setup.selection;
}

}  // namespace onnxfix
