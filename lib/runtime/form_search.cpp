#include "runtime/form_search.h"

#include "runtime/node_form.h"

namespace onnxfix {
namespace {

/// Each level multiplies the questions.
constexpr int deepest_respelling = 3;

}  // namespace

std::vector<Culprit> FormSearch::culprits_in(const Sample& sample, int depth) {
  std::vector<Culprit> culprits;
  for (const Node* node : sample.working_nodes()) {
    const std::string form = form_of(*node, sample);
    const Outcome outcome = outcomes_.contains(form) ? outcomes_.at(form) : try_form(form, *node, sample, depth);
    if (!outcome.fault) continue;
    // The cure for a form may not suit every node of it.
    const bool suits = outcome.cure && redraw(*node, sample.analysis(), outcome.cure->draw);
    culprits.push_back({node->id(), *outcome.fault, suits ? outcome.cure : nullptr});
  }
  return culprits;
}

FormSearch::Outcome FormSearch::try_form(const std::string& form, const Node& node, const Sample& sample, int depth) {
  const std::optional<Sample> alone = sample.cut(node);
  if (!alone) return {};
  Outcome outcome = outcomes_[form] = {examiner_.fault_in_piece(*alone)};
  if (outcome.fault) outcome.cure = find_cure(node, sample, *alone, depth);
  // With more levels left, the search might yet find one.
  const bool was_cut_short = outcome.fault && !outcome.cure && depth + 1 >= deepest_respelling;
  if (was_cut_short) {
    outcomes_.erase(form);
  } else {
    outcomes_[form] = outcome;
  }
  return outcome;
}

const Spelling* FormSearch::find_cure(const Node& node, const Sample& sample, const Sample& alone, int depth) {
  std::vector<std::pair<const Spelling*, Sample>> failed;
  for (const Spelling* spelling : spellings_of(node.op())) {
    const auto lowered = redraw(node, sample.analysis(), spelling->draw);
    if (!lowered) continue;
    Sample respelled = alone.respelled(node.id(), *lowered);
    if (!fault_after_folding(respelled, examiner_)) return spelling;
    failed.emplace_back(spelling, std::move(respelled));
  }
  if (depth + 1 >= deepest_respelling) return nullptr;
  for (const auto& [spelling, respelled] : failed) {
    // A spelling that keeps the op would only lead to the same spellings again.
    const auto keeps_op = [&](const Node* part) { return part->op() == node.op(); };
    if (spelling->ops.empty() && std::ranges::any_of(respelled.working_nodes(), keeps_op)) continue;
    const std::vector<Culprit> parts = culprits_in(respelled, depth + 1);
    if (!parts.empty() && std::ranges::all_of(parts, &Culprit::cure)) return spelling;
  }
  return nullptr;
}

std::optional<Fault> fault_after_folding(const Sample& respelled, Examiner& examiner) {
  std::vector<const Value*> results;
  const std::vector<const Node*> nodes = respelled.working_nodes();
  std::ranges::copy_if(respelled.model().graph().outputs(), std::back_inserter(results),
                       [&](const Value* output) { return std::ranges::contains(nodes, output->producer()); });
  // A constant, or an operand that is handed on, leaves nothing to ask about.
  if (results.empty()) return std::nullopt;
  const std::optional<Sample> folded = respelled.cut(nodes, results);
  return examiner.fault_in_piece(folded ? *folded : respelled);
}

}  // namespace onnxfix
