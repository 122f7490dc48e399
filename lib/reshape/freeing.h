#pragma once

// Making a model that was traced at one size of an input axis work at any size. Exporters bake that size into
// constants:
//
//   x: float[1, 6, 4]              x: float[batch, 6, 4]
//   y = Reshape(x, [1, 24])   ->   y = Reshape(x, [0, 24])
//
// The model is inferred at the old size and at a larger one, node by node. Where the second inference fails, or puts
// the axis in the wrong place, an edit is planned, and inference carries on from the shape that the edit will give.

#include "reshape/freeing_plan.h"

namespace onnxfix {

class Freeing {
 public:
  /// The axes vary together, and all have `size` so far. Edits nothing.
  Freeing(Rewriter& rewriter, std::vector<InputAxis> axes, int64_t size, std::string symbol);

  const std::vector<Blocker>& blockers() const { return plan_.blockers; }
  std::vector<const Node*> edited_nodes() const;

  /// Whether the axis counts samples: by its name, or else by being the first.
  bool is_batch() const { return plan_.is_batch; }

  /// Within a fix, if there are no blockers. Gives the axes their name, here and wherever they reach.
  void apply();

 private:
  void plan_graph(Graph& graph);
  bool plan_edits(Node& node);
  std::optional<std::string> why_it_blocks(const Node& node);
  Type freed_declaration(Type declared, const Value& value);

  Rewriter& rewriter_;
  std::vector<InputAxis> axes_;
  std::string symbol_;
  FreeingPlan plan_;
  /// The results of blockers, and all that is computed from them.
  std::unordered_set<const Value*> blocked_;
};

}  // namespace onnxfix
