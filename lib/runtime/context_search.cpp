#include "runtime/context_search.h"

#include <ranges>
#include <unordered_set>

#include "runtime/form_search.h"
#include "runtime/node_form.h"

namespace onnxfix {
namespace {

class ContextSearch {
 public:
  ContextSearch(const Sample& sample, Examiner& examiner)
      : sample_(sample), examiner_(examiner), nodes_(sample.working_nodes()) {}

  std::vector<Culprit> run() {
    const size_t count = nodes_.size();
    if (count == 0 || !fault_in(0, count)) return {};
    const auto works_up_to = [&](size_t end) { return !fault_in(0, end); };
    const size_t end = *std::ranges::partition_point(std::views::iota(size_t{1}, count), works_up_to);

    // Most such faults lie in the last two or three nodes, so the stretch doubles before it is bisected.
    size_t length = 1;
    while (length < end && !fault_in(end - length, end)) length *= 2;
    const auto is_too_short = [&](size_t shorter) { return !fault_in(end - shorter, end); };
    length = *std::ranges::partition_point(
        std::views::iota(length / 2 + 1, std::max(length / 2 + 1, std::min(length, end))), is_too_short);
    const size_t begin = end - std::min(length, end);
    const std::optional<Fault> fault = fault_in(begin, end);
    return fault ? respell_within(*stretch(begin, end), *fault) : std::vector<Culprit>{};
  }

 private:
  /// It gives what later nodes read. Integers count only as the model's own outputs, since many runtimes can compute
  /// with them but not hand them out.
  std::optional<Sample> stretch(size_t begin, size_t end) const {
    const auto part = std::span(nodes_).subspan(begin, end - begin);
    const std::unordered_set<const Node*> within(std::from_range, part);
    std::vector<const Value*> results;
    for (const Node* node : part) {
      for (const Value* output : node->outputs()) {
        if (!output || !sample_.data(*output)) continue;
        const bool leaves =
            std::ranges::any_of(output->uses(), [&](const Use& use) { return !within.contains(use.node); });
        if (leaves && (output->is_output() || is_float(sample_.data(*output)->type()))) results.push_back(output);
      }
    }
    return results.empty() ? std::nullopt : sample_.cut(part, results);
  }

  std::optional<Fault> fault_in(size_t begin, size_t end) {
    const std::optional<Sample> piece = stretch(begin, end);
    return piece ? examiner_.fault_in_piece(*piece) : std::nullopt;
  }

  /// The shortest stretch needs its first and its last node to go wrong, so those are tried first.
  std::vector<Culprit> respell_within(const Sample& piece, const Fault& fault) {
    constexpr size_t most_tried = 4;
    std::vector<const Node*> suspects = piece.working_nodes();
    if (suspects.empty()) return {};
    Culprit culprit{suspects.back()->id(), fault};
    if (suspects.size() > 1) culprit.partner_id = suspects.front()->id();
    std::ranges::reverse(suspects);
    if (suspects.size() > 2) std::ranges::rotate(suspects.begin() + 1, suspects.end() - 1, suspects.end());

    for (const Node* suspect : suspects | std::views::take(most_tried)) {
      const Node& node = sample_.model().node(suspect->id());
      std::vector<const Spelling*> spellings = spellings_of(node.op());
      if (suspect != suspects.front()) spellings.push_back(&spelling_with_barrier());
      for (const Spelling* spelling : spellings) {
        const auto lowered = redraw(node, sample_.analysis(), spelling->draw);
        if (!lowered || fault_after_folding(piece.respelled(node.id(), *lowered), examiner_)) continue;
        if (suspect != suspects.front()) culprit.partner_id = suspects.front()->id();
        culprit.cure = spelling;
        return with_its_likes(node, culprit);
      }
    }
    return {culprit};
  }

  /// A network repeats its blocks, so the same cure goes to each node of that form among the same neighbours.
  std::vector<Culprit> with_its_likes(const Node& cured, Culprit culprit) const {
    const std::string wanted = setting_of(cured);
    std::vector<Culprit> all;
    for (const Node* node : nodes_) {
      if (node->op() != cured.op() || setting_of(*node) != wanted) continue;
      culprit.node_id = node->id();
      if (redraw(*node, sample_.analysis(), culprit.cure->draw)) all.push_back(culprit);
    }
    return all;
  }

  std::string setting_of(const Node& node) const {
    std::string text = form_of(node, sample_);
    for (const Value* input : node.inputs()) text += input && input->producer() ? input->producer()->op().type : "-";
    std::set<std::string> readers;
    for (const Use& use : node.output() ? node.output()->uses() : std::span<const Use>{})
      readers.insert(use.node->op().type);
    for (const std::string& reader : readers) text += ">" + reader;
    return text;
  }

  const Sample& sample_;
  Examiner& examiner_;
  std::vector<const Node*> nodes_;
};

}  // namespace

std::vector<Culprit> culprits_in_context(const Sample& sample, Examiner& examiner) {
  return ContextSearch(sample, examiner).run();
}

}  // namespace onnxfix
