#pragma once

#include <unordered_map>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

/// A little of each value of one run: enough to tell its size, and how far it is from that of another run.
class Sketches {
 public:
  explicit Sketches(const Model& model) : model_(&model) {}

  void add(const Value& value, const Datum& datum);

  bool has_run(const Node& node) const;
  /// The largest finite magnitude. 0 for a value that the run didn't compute, or that isn't float32.
  double largest(const Value* value) const;
  /// An estimate of the sum of squares over the axes from this one on, which counts from the end if it is negative.
  double sum_of_squares(const Value* value, int64_t first_axis) const;
  /// The root mean square of the difference, as a share of that of the exact numbers. In a loop, the last turn counts.
  double error(const Value* value, const Sketches& exact) const;

 private:
  struct Sketch {
    double largest = 0;
    Shape shape;
    Floats samples;
  };

  const Model* model_;
  std::unordered_map<const Value*, Sketch> sketches_;
};

}  // namespace onnxfix
