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
