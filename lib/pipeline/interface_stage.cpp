#include "pipeline/interface_stage.h"

#include <fmt/ranges.h>

#include <set>

#include "ir/clone.h"
#include "ir/walk.h"
#include "rewrite/binding.h"
#include "rewrite/driver.h"
#include "rewrite/settable_dims.h"
#include "trial/trials.h"
#include "verify/edit_runs.h"

namespace onnxfix {

InterfaceStage::InterfaceStage(Model& model, const Job& job, Rules rules, bool may_run)
    : job_(job), pending_(with_final_names(job.conversions)), remaining_(pending_) {
  if (!asks_for_edits(job.conversions.edits)) return;
  pending_.edits = pending_edits(model, job.conversions);
  for (const auto& [name, source] : job.conversions.edits.bindings) {
    remaining_.set_shapes.erase(final_name(job.conversions.edits, name));
  }
  if (asks_for_edits(pending_.edits)) edit(model, rules, may_run);
}

void InterfaceStage::edit(Model& model, Rules rules, bool may_run) {
  before_ = clone(model);
  const Trials trials({.inputs = {.seed = job_.data.seed}});
  findings_ = edit_interface(model, {rules, job_.selection, pending_, may_run ? &trials : nullptr});
  for (Finding& finding : findings_) {
    if (!finding.fixed && finding.safety != Safety::none) {
      throw UsageError("--skip {} rules out what another option asks for", finding.rule);
    }
    finding.footprint = {};  // To the later verification, these edits are part of the original.
  }
  after_ = clone(model);
  fix_dims_of_bindings();
  if (may_run) objection_ = check_edits(models());
}

/// The model now works only where the other inputs have the constant's sizes, so it should say so.
void InterfaceStage::fix_dims_of_bindings() {
  const SettableDims dims(*after_, remaining_);
  for (const Value* input : before_->graph().inputs()) {
    if (!pending_.edits.bindings.contains(input->name)) continue;
    for (const auto& [name, size] : Binding::of(*input, pending_).sizes) {
      if (!dims.names().contains(name) || remaining_.set_dims.try_emplace(name, size).first->second == size) continue;
      throw UsageError("--bind: the dim '{}' can't be both {} and {}", name, remaining_.set_dims.at(name), size);
    }
  }
}

TrialOptions InterfaceStage::load_data(const Model& model) {
  if (!asks_for_edits(job_.conversions.edits)) return job_.data.load(model.graph());
  EditedData data(after_ ? models() : EditedInterface{model, model, pending_}, job_.data, job_.conversions);
  notes_ = data.notes;
  outdated_data_ = data.outdated;

  const auto is_inner = [&](const std::string& name) { return !find_value(before_->graph(), name)->is_input(); };
  if (!job_.verify || objection_ || std::ranges::none_of(pending_.edits.inputs, is_inner)) return data.after;
  CutRun run = run_through_cut(models(), data.before);
  objection_ = run.objection;
  // Made-up numbers are a poor stand-in for inner values, so the rest of the job gets the real ones too.
  const bool keeps_sizes =
      remaining_.set_dims.empty() && remaining_.set_shapes.empty() && data.after.inputs.dims.empty();
  if (run.feed && keeps_sizes && !data.after.test_data && data.after.inputs.given.size() <= data.before.given.size()) {
    data.after.test_data = TestData{.inputs = *std::move(run.feed), .name = "the original's inner values"};
  }
  return data.after;
}

void InterfaceStage::add_findings_to(std::vector<Finding>& later) const {
  // Data that doesn't fit may be left aside only by a run that changes nothing.
  if (outdated_data_ && std::ranges::any_of(later, &Finding::fixed)) throw UsageError("{}", *outdated_data_);
  later.insert_range(later.begin(), findings_);
}

void InterfaceStage::verify(const Model& repaired, const TrialOptions& options, Verification& record) const {
  record.notes.append_range(notes_);
  if (!after_) return;
  std::set<std::string> rules;
  for (const Finding& finding : findings_) rules.insert(finding.rule);
  StageResult objection = objection_;
  if (!objection) {
    objection = check_narrowed_outputs(models(), repaired, options);
    rules = {"set-type"};
  }
  if (!objection || objection->verdict < record.verdict) return;
  record.verdict = objection->verdict;
  record.rules.assign_range(rules);
  record.reason = fmt::format("{}: {}", fmt::join(rules, ", "), objection->reason);
}

}  // namespace onnxfix
