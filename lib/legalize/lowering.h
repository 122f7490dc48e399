#pragma once

// Decomposing a node into simpler standard ops:
//
//   y = Softsign(x)      becomes      y = Div(x, Add(Abs(x), 1))
//
// Each lowering is written once (see sketch.h), and serves repairs, --opset, --without and every target.
//
//   if (const auto lowered = lower(node, rewriter.analysis))
//     rewriter.report(node, "...").fix([&] { lowered->replace(node, rewriter); });

#include <expected>
#include <memory>
#include <optional>
#include <string>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// What to do where a rewrite can't give what onnxruntime gives, since that differs from the standard (differences.h).
enum class OnDifference : uint8_t { refuse, follow_standard };

/// The nodes that can stand for one node. They are drafted in a model of their own, so nothing has been edited yet.
class Lowered {
 public:
  Lowered(std::shared_ptr<Model> draft, std::vector<size_t> outputs)
      : draft_(std::move(draft)), outputs_(std::move(outputs)) {}

  const Graph& graph() const { return draft_->graph(); }
  /// Emits them for the node, and returns what stands for each of its outputs. That is null for one that nobody reads.
  Operands draw(const Node& node, Emitter& emit) const;
  /// Within a fix: puts them in the node's place.
  void replace(Node& node, Rewriter& rewriter) const;

  /// They give what onnxruntime gives for the node and the executor doesn't, so verification can't compare them.
  bool follows_onnxruntime = false;

 private:
  std::shared_ptr<Model> draft_;
  /// For each output of the draft, the node's output that it stands for.
  std::vector<size_t> outputs_;
};

/// Whether the table, or else the standard's function body, says how to lower the op.
bool has_lowering(const OpName& op);

/// The node as other standard ops, all valid at `opset` (by default the node's own), or why that can't be done.
/// The node is read at its own opset. Where a lowering uses an op that `opset` lacks, that one is lowered in turn.
std::expected<Lowered, std::string> lower(const Node& node, Analysis& analysis,
                                          std::optional<int64_t> opset = std::nullopt);

class Sketch;
using Drawing = std::function<Operands(Sketch&)>;

/// As `lower`, with another way to draw the node.
std::expected<Lowered, std::string> redraw(const Node& node, Analysis& analysis, const Drawing& drawing,
                                           std::optional<int64_t> opset = std::nullopt,
                                           OnDifference on_difference = OnDifference::refuse);
/// The same, for any versions of the domains. Every rewrite of a node comes through here, and is held to the table of
/// differences: it keeps what onnxruntime computes for the node, and brings in no node that onnxruntime gets wrong.
std::expected<Lowered, std::string> draft(const Node& node, Analysis& analysis, const Opsets& opsets,
                                          const Drawing& drawing, OnDifference on_difference = OnDifference::refuse);
/// The drawing that `lower` uses.
Operands draw_lowering(Sketch& s);

}  // namespace onnxfix
