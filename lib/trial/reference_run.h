#pragma once

// One run of a model in float32, which its float16 version is then held to.

#include "trial/decisions.h"
#include "trial/plausible_inputs.h"

namespace onnxfix {

class Executor;

/// The share of its largest value by which an output may be off in float16.
double half_tolerance(const Model& model);

struct ReferenceRun {
  TestInputs inputs;
  Loudness loudness = Loudness::ordinary;
  /// False if the inputs may be beyond what the model is made for. Only the size of its values counts then.
  bool is_compared = true;
  /// Set if the inputs are the user's.
  std::optional<TestData> test_data;

  std::vector<Datum> outputs;
  /// For each output, its largest magnitude in all runs like this one. In one run it may be near 0 by chance.
  std::vector<double> output_sizes;
  Decisions decisions;
};

/// What a rounded model made of the same inputs.
struct RoundedRun {
  /// Empty if it failed.
  std::vector<Datum> outputs;
  Deviation deviation;
  /// In any output.
  double max_abs_diff = 0;
  /// The elements in which a decision would have come out otherwise.
  size_t flips = 0;
};

/// Runs `rounded` with the decisions of the reference, which is a run of `exact`, and compares every output. The two
/// graphs may be the same, if the executor does the rounding.
RoundedRun run_rounded(const ReferenceRun& reference, const Graph& exact, const Graph& rounded, Executor& executor,
                       const Counterpart& counterpart);

/// The largest finite magnitude among the floats of a tensor, a sequence or a map.
double largest_float_in(const Datum& datum);

}  // namespace onnxfix
