#pragma once

// Making a model that was traced at one size of an input axis work at any size.

#include <string>
#include <vector>

#include "passes/shapes/size_edits.h"

namespace onnxfix {

/// Infers the model twice, at the old size and at another, and goes through it in order. Where the second inference
/// fails or puts the axis in the wrong place, it plans an edit and carries on from the shape that the edit will give.
class Freeing {
 public:
  /// The axes vary together, and all have `size` so far. Edits nothing.
  Freeing(Rewriter& rewriter, std::vector<InputAxis> axes, int64_t size, std::string symbol);

  struct Blocker {
    const Node* node;
    std::string reason;
  };
  /// The nodes that work at the old size only.
  const std::vector<Blocker>& blockers() const { return blockers_; }
  std::vector<const Node*> edited_nodes() const;
  /// Whether the axis counts samples: by its name, or else by being the first.
  bool is_batch() const { return is_batch_; }

  /// Within a fix, if there are no blockers. Gives the axes their name, here and wherever they reach.
  void apply();

 private:
  void assume_inputs();
  void trace(Graph& graph);
  void trace(Node& node);
  bool trace_reshape(Node& node);
  bool trace_sizes(Node& node, size_t index);
  bool trace_slice(Node& node);
  bool stretch_operands(Node& node);
  bool stretch(const Use& use, size_t axis);
  void check(const Node& node);
  void assume_shape(const Value& value, const Shape& shape);
  /// The axes whose size is known, and differs between the two inferences.
  std::vector<size_t> varying_axes(const Value* value);
  void loosen(Type& declared, const Value& value);

  Rewriter& rewriter_;
  std::vector<InputAxis> axes_;
  int64_t size_;
  int64_t other_size_;
  std::string symbol_;
  bool is_batch_;

  Analysis old_;
  Analysis other_;
  /// For an axis that merges ours with others, by its size in the second inference: the product of those before ours.
  std::map<int64_t, int64_t> outer_factors_;
  std::vector<SizeEdit> edits_;
  std::vector<Blocker> blockers_;
  std::unordered_set<const Value*> blocked_;
};

}  // namespace onnxfix
