#pragma once

// Holds rewrites to the table in differences.h.

#include "legalize/differences.h"
#include "legalize/lowering.h"

namespace onnxfix {

/// Watches over the drafts for one node.
class DifferenceGuard {
 public:
  DifferenceGuard(const Node& node, Analysis& analysis, OnDifference on_difference);

  /// The draft of the drawing. If that would lose what onnxruntime computes, the draft of the node in a form that keeps
  /// it. Throws Unsupported, naming the difference, if there is no such form.
  Lowered keeping_readings(const Drawing& drawing, const std::function<Lowered(const Drawing&)>& make_draft) const;

  /// For a node of a draft that onnxruntime would get wrong: the same in other ops. Nothing if the node can stay.
  /// Throws Unsupported, naming the difference, if no other ops will do.
  std::optional<Operands> way_around(Sketch& s) const;

 private:
  bool is_inherited(const Difference& difference, const NodeFacts& part) const;
  Differences lost_in(const Lowered& lowered) const;

  NodeFacts original_;
  OnDifference on_difference_;
  Differences differences_;
  /// Those among them that give a result worth keeping.
  Differences readings_;
};

/// Ends a finding with an unsafe fix that goes by the standard where onnxruntime doesn't, and says whether it ran.
/// `difference` names that, unless the finding does.
bool offer_standard(Report& report, const std::function<void()>& edit, std::string_view difference = {});

/// Ends a finding with a fix that moves the nodes to another element type. The fix is unsafe if one of them would then
/// give other values in onnxruntime. Those that it leads into a bug of onnxruntime are written in other ops.
void fix_by_retyping(Report& report, std::span<Node* const> nodes, DataType type, Rewriter& rewriter,
                     const std::function<void()>& retype);

}  // namespace onnxfix
