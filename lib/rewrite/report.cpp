// How findings are recorded, and how fixes are permitted and accounted for.

#include "rewrite/declared_evidence.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

std::vector<std::pair<std::string, int64_t>> all_imports(const Model& model) {
  std::vector<std::pair<std::string, int64_t>> imports;
  for (const OpsetImport& entry : model.opsets.imports) imports.emplace_back(entry.domain, entry.version);
  return imports;
}

std::vector<const Value*> values_at(const Place& place) {
  if (place.value) return {place.value};
  std::vector<const Value*> values;
  if (place.node) std::ranges::remove_copy(place.node->outputs(), std::back_inserter(values), nullptr);
  return values;
}

/// The nodes that an edit has made, less those that it has erased.
int64_t node_change(std::vector<Node*> edited, size_t first_new) {
  std::ranges::sort(edited);
  edited.erase(std::ranges::unique(edited).begin(), edited.end());
  int64_t change = 0;
  for (const Node* node : edited) {
    if (node == &node->graph().sink()) continue;
    change += (node->id() >= first_new ? 1 : 0) - (node->is_erased() ? 1 : 0);
  }
  return change;
}

}  // namespace

Place::Place(const Use& use) : location(onnxfix::location(*use.node)), node(use.node) {
  if (use.is_graph_output()) value = use.node->input(use.index);
}

Finding& Report::finding() const { return rewriter_.findings_[index_]; }

Report& Report::safety(Safety safety) {
  safety_ = safety;
  return *this;
}

Report& Report::severity_by_target() {
  return severity(rewriter_.target.is_named ? Severity::error : Severity::warning);
}

bool Report::fix(const std::function<void()>& edit) {
  finding().safety = safety_ == Safety::none ? Safety::safe : safety_;
  if (finding().safety == Safety::unsafe) return guess(1, [&](size_t) { edit(); });
  if (rewriter_.rule_enabled_) rewriter_.apply(index_, place_, edit);
  return rewriter_.rule_enabled_;
}

bool Report::guess(size_t alternatives, const std::function<void(size_t)>& edit) {
  finding().safety = Safety::unsafe;
  finding().alternatives = alternatives;
  const std::optional<size_t> choice = rewriter_.permission(finding());
  if (!choice || *choice >= alternatives) return false;
  rewriter_.apply(index_, place_, [&] { edit(*choice); });
  return true;
}

Report Rewriter::add_finding(Place place, std::string message) {
  findings_.push_back({.rule = std::string(rule_->name),
                       .severity = rule_->severity,
                       .meaning = rule_->meaning,
                       .location = place.location,
                       .message = std::move(message)});
  origins_.emplace_back(rule_, place);
  return {*this, findings_.size() - 1, std::move(place), rule_->safety};
}

std::optional<size_t> Rewriter::permission(const Finding& finding) const {
  if (!rule_enabled_) return std::nullopt;
  for (const std::string& key : {finding.key(), finding.rule}) {
    if (const auto guess = selection.guesses.find(key); guess != selection.guesses.end()) return guess->second;
  }
  return selection.unsafe || selection.selects(finding.rule) ? std::optional(0) : std::nullopt;
}

void Rewriter::apply(size_t index, const Place& place, const std::function<void()>& edit) {
  if (findings_[index].meaning == Meaning::supplied) {
    for (const Value* value : values_at(place)) findings_[index].footprint.supplied.push_back(value->id());
  }
  const auto imports = all_imports(model);
  const size_t first_new_node = model.node_ids();
  fixing_ = index;
  begin_next_edit();
  journal_ = {};
  model.attach(&journal_);
  edit();

  Footprint& footprint = findings_[index].footprint;
  for (const Node* node : journal_.nodes) footprint.nodes.push_back(node->id());
  for (const Value* value : journal_.values) footprint.values.push_back(value->id());
  footprint.changes_opsets = imports != all_imports(model);
  remove_released();
  model.attach(nullptr);
  footprint.node_change = node_change(std::move(journal_.nodes), first_new_node);
  findings_[index].fixed = true;
  fixing_.reset();
  ++fix_count_;
  debug_.after_fix(findings_[index]);
  if (!footprint.freed.empty() && setup_.after_freeing) setup_.after_freeing(model);
}

void Rewriter::change_input(std::string name, PortChange::Kind kind, std::string new_name) {
  findings_[*fixing_].footprint.ports.push_back({PortChange::Side::input, std::move(name), kind, std::move(new_name)});
}

void Rewriter::change_output(std::string name, PortChange::Kind kind, std::string new_name) {
  findings_[*fixing_].footprint.ports.push_back({PortChange::Side::output, std::move(name), kind, std::move(new_name)});
}

void Rewriter::change_port(const Claim& claim, PortChange::Kind kind) {
  if (claim.role == Claim::Role::model_input) change_input(claim.value.name, kind);
  if (claim.role == Claim::Role::model_output) change_output(claim.value.name, kind);
}

bool Rewriter::follows_open_error(const Value& value) {
  if (downstream_of_errors_) return downstream_of_errors_->contains(&value);
  std::vector<const Value*> queue;
  for (size_t i = 0; i < findings_.size(); ++i) {
    const auto& [rule, place] = origins_[i];
    if (findings_[i].is_open_error() && rule->phase < rule_->phase) queue.append_range(values_at(place));
  }
  return downstream_of_errors_.emplace(values_downstream(std::move(queue))).contains(&value);
}

}  // namespace onnxfix
