#pragma once

// What differs between two models, as plain data that every report format can show.

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace onnxfix {

/// One side of a changed region, as a small graph to draw.
struct Picture {
  struct Box {
    std::string label;
    /// False for a neighbour that is only there for context.
    bool changed = false;
  };

  std::vector<Box> boxes;
  /// From and to, as positions in `boxes`.
  std::vector<std::array<size_t, 2>> arrows;
};

/// A run of changes in one graph, or in the model's header.
struct Hunk {
  std::string location;
  /// ONNX text. Each line starts with '-', '+' or a space.
  std::vector<std::string> lines;
  /// Both are empty if no node changed, or if too many did to draw.
  Picture before;
  Picture after;
};

/// A weight that has the same place and shape in both models, but other elements.
struct WeightChange {
  std::string location;
  /// "float[2,3]", "float[2,3] -> float16[2,3]"
  std::string type;
  size_t elements = 0;
  size_t differing = 0;
  /// Over the elements that are finite on both sides.
  double max_abs_diff = 0;
};

/// How far a value of a quantized or float16 model is from that of its original.
struct LayerError {
  /// Of the node in the original.
  std::string location;
  std::string op;
  std::string value;
  /// The norm of the difference over that of the original's value.
  double relative_error = 0;
  double cosine = 1;
};

/// What came of running both models on the same inputs.
struct NumericDiff {
  /// The sizes at which they ran, one entry a run.
  std::vector<std::string> runs;
  /// Why they could not be run, if so.
  std::string obstacle;
  /// One entry for each output that is beyond the tolerance.
  std::vector<std::string> mismatches;
  /// Where the two first part, and how.
  std::string first_divergence;
  /// Over the outputs.
  double max_abs_diff = 0;
  /// In the order of the nodes, from the first run. Only if one model is quantized or has 16-bit floats.
  std::optional<std::vector<LayerError>> layers;

  bool outputs_agree() const { return !runs.empty() && mismatches.empty(); }
};

struct Diff {
  std::vector<Hunk> hunks;
  /// Changed lines that are left out of `hunks`, which have a bounded size.
  size_t omitted_lines = 0;
  std::vector<WeightChange> weights;
  size_t nodes_added = 0;
  size_t nodes_removed = 0;
  size_t nodes_changed = 0;
  /// Neither makes a difference: inner values that have another name, and nodes that stand elsewhere.
  size_t values_renamed = 0;
  size_t nodes_moved = 0;
  /// Only from `onnxfix diff`.
  std::optional<NumericDiff> numbers;

  bool empty() const { return hunks.empty() && weights.empty(); }
};

}  // namespace onnxfix
