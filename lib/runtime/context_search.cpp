#include "runtime/context_search.h"

#include <ranges>

#include "runtime/bisection.h"
#include "runtime/form_search.h"
#include "runtime/node_form.h"

namespace onnxfix {
namespace {

/// The node's form, with the ops before and after it.
std::string setting_of(const Node& node, const Sample& sample) {
  std::string text = form_of(node, sample);
  for (const Value* input : node.inputs()) text += input && input->producer() ? input->producer()->op().type : "-";
  std::set<std::string> readers;
  for (const Use& use : node.output() ? node.output()->uses() : std::span<const Use>{})
    readers.insert(use.node->op().type);
  for (const std::string& reader : readers) text += ">" + reader;
  return text;
}

/// A network repeats its blocks, so the same cure goes to each node of that form among the same neighbours.
std::vector<Culprit> with_its_likes(Culprit culprit, const Sample& sample) {
  const Node& cured = sample.model().node(culprit.node_id);
  const std::string setting = setting_of(cured, sample);
  std::vector<Culprit> all;
  for (const Node* node : sample.working_nodes()) {
    if (node->op() != cured.op() || setting_of(*node, sample) != setting) continue;
    culprit.node_id = node->id();
    if (redraw(*node, sample.analysis(), culprit.cure->draw)) all.push_back(culprit);
  }
  return all;
}

/// The shortest stretch needs its last and its first node to go wrong, so those come first.
std::vector<const Node*> suspects_in(const Sample& piece) {
  constexpr size_t most_tried = 4;
  std::vector<const Node*> nodes = piece.working_nodes();
  std::ranges::reverse(nodes);
  if (nodes.size() > 2) std::ranges::rotate(nodes.begin() + 1, nodes.end() - 1, nodes.end());
  nodes.resize(std::min(nodes.size(), most_tried));
  return nodes;
}

}  // namespace

std::vector<Culprit> culprits_in_context(const Sample& sample, Examiner& examiner) {
  const std::optional<FaultyStretch> stretch = first_faulty_stretch(sample, examiner);
  const std::vector<const Node*> suspects = stretch ? suspects_in(stretch->piece) : std::vector<const Node*>{};
  if (suspects.empty()) return {};
  const size_t last_id = suspects.front()->id();
  const std::optional<size_t> first_id = suspects.size() > 1 ? std::optional(suspects[1]->id()) : std::nullopt;

  for (const Node* suspect : suspects) {
    const Node& node = sample.model().node(suspect->id());
    const bool is_last = node.id() == last_id;
    std::vector<const Spelling*> spellings = spellings_of(node.op());
    if (!is_last) spellings.push_back(&spelling_with_barrier());
    for (const Spelling* spelling : spellings) {
      const auto lowered = redraw(node, sample.analysis(), spelling->draw);
      if (!lowered || fault_after_folding(stretch->piece.respelled(node.id(), *lowered), examiner)) continue;
      return with_its_likes({node.id(), stretch->fault, spelling, is_last ? first_id : last_id}, sample);
    }
  }
  return {{last_id, stretch->fault, nullptr, first_id}};
}

}  // namespace onnxfix
