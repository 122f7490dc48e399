#include "legalize/difference_guard.h"

namespace onnxfix {
namespace {

bool does_harm(const Difference& difference) {
  return difference.kind == Difference::Kind::reading || difference.kind == Difference::Kind::bug;
}

Operands draw_around(const Difference& difference, Sketch& s) {
  return difference.avoid ? difference.avoid(s) : draw_lowering(s);
}

/// The same drawing, of the node as it must be for the standard to give what onnxruntime gave.
Operands draw_kept(const Differences& readings, const Drawing& drawing, Sketch& s) {
  Form form{s.original.op(), s.inputs(), s.attributes, s.original.outputs().size()};
  for (const Difference* reading : readings) {
    if (!reading->keep) s.decline("no form of it keeps that");
    reading->keep(form, s);
  }
  Sketch kept(s, s.original, form.inputs, form.attributes);
  Operands results = drawing(kept);
  s.written_for = kept.written_for;
  return results;
}

}  // namespace

DifferenceGuard::DifferenceGuard(const Node& node, Analysis& analysis, OnDifference on_difference)
    : original_(node, analysis), on_difference_(on_difference), differences_(differences_at(original_)) {
  for (const Difference* difference : differences_) {
    const bool is_reading = difference->kind == Difference::Kind::reading;
    if (is_reading && has_onnxruntime_kernel(node, analysis)) readings_.push_back(difference);
  }
}

Lowered DifferenceGuard::keeping_readings(const Drawing& drawing,
                                          const std::function<Lowered(const Drawing&)>& make_draft) const {
  Lowered by_standard = make_draft(drawing);
  const Differences lost = lost_in(by_standard);
  if (lost.empty()) return by_standard;
  try {
    Lowered kept = make_draft([&](Sketch& s) { return draw_kept(lost, drawing, s); });
    kept.follows_onnxruntime = true;
    return kept;
  } catch (const Unsupported&) {
    if (on_difference_ == OnDifference::follow_standard) return by_standard;
    throw Unsupported("its results would change, since {}", *lost.front());
  }
}

/// A reading lives on in any node of the draft that shares it, as the Resize for an Upsample does.
Differences DifferenceGuard::lost_in(const Lowered& lowered) const {
  Differences lost = readings_;
  // A node that nothing reads has an empty draft, and no result to keep.
  if (lost.empty() || lowered.graph().outputs().empty()) return {};
  Analysis analysis;
  for (const Node& part : lowered.graph().nodes()) {
    for (const Difference* shared : differences_at({part, analysis})) std::erase(lost, shared);
  }
  return lost;
}

std::optional<Operands> DifferenceGuard::way_around(Sketch& s) const {
  const NodeFacts part(s.original, s.analysis());
  for (const Difference* difference : differences_at(part)) {
    if (!does_harm(*difference) || is_inherited(*difference, part)) continue;
    try {
      return draw_around(*difference, s);
    } catch (const Unsupported&) {
      if (on_difference_ == OnDifference::refuse) s.decline("it takes a {}, and {}", part.node.op(), *difference);
    }
  }
  return std::nullopt;
}

/// Whether the part only does what the node did before.
bool DifferenceGuard::is_inherited(const Difference& difference, const NodeFacts& part) const {
  if (std::ranges::contains(readings_, &difference)) return true;
  const bool is_same_op = part.node.op() == original_.node.op() && part.element == original_.element;
  return is_same_op && std::ranges::contains(differences_, &difference);
}

bool offer_standard(Report& report, const std::function<void()>& edit, std::string_view difference) {
  report.help("{}{}the fix goes by the standard", difference, difference.empty() ? "" : "; ");
  return report.unsafe().fix(edit);
}

void fix_by_retyping(Report& report, std::span<Node* const> nodes, DataType type, Rewriter& rewriter,
                     const std::function<void()>& retype) {
  Analysis& analysis = rewriter.analysis;
  std::vector<std::pair<Node*, const Difference*>> gained;
  std::string lost;
  for (Node* node : nodes) {
    const NodeFacts before(*node, analysis);
    NodeFacts after = before;
    after.element = type;
    const Differences old = differences_at(before), anew = differences_at(after);
    for (const Difference* difference : anew) {
      if (does_harm(*difference) && !std::ranges::contains(old, difference)) gained.emplace_back(node, difference);
    }
    for (const Difference* difference : old) {
      const bool is_lost = difference->kind == Difference::Kind::reading && !std::ranges::contains(anew, difference);
      if (!is_lost || !has_onnxruntime_kernel(*node, analysis)) continue;
      lost = fmt::format("the results of {} would change, since {}", location(*node), *difference);
    }
  }
  const auto edit = [&] {
    retype();
    if (!gained.empty()) analysis.refresh(rewriter.model);
    for (const auto& [node, difference] : gained) {
      if (node->is_erased()) continue;
      rewriter.begin_next_edit();
      const auto around = redraw(*node, analysis, [&](Sketch& s) { return draw_around(*difference, s); });
      if (around) around->replace(*node, rewriter);
    }
  };
  if (lost.empty()) {
    report.fix(edit);
  } else {
    offer_standard(report, edit, lost);
  }
}

}  // namespace onnxfix
