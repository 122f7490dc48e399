#pragma once

// Runs a region alone. The whole model may never get there (an untaken branch, a custom op on the way), or show too
// little (a NonMaxSuppression that finds nothing). Shapes come from a real run if one got there, and otherwise from
// the analysis.

#include <deque>
#include <set>

#include "trial/test_inputs.h"
#include "verify/possible_sizes.h"
#include "verify/region_inputs.h"
#include "verify/run_trace.h"

namespace onnxfix {
/// What each method finds is left in the RegionCheck.
class Isolation {
 public:
  /// `analysis` is that of the edited model.
  Isolation(const Lineage& lineage, Analysis& analysis, const std::deque<RunTrace>& traces, uint64_t seed);

  /// Tries sizes, and ranks and types where those aren't known, until the region has been exercised.
  void exercise(RegionCheck& check);

  /// A bound that a fix brings in, as in x[:512], is right for every size below it. This tries a size above.
  void try_above_slice_bounds(RegionCheck& check);

  /// Ordinary values on which both sides of a region run.
  struct Fit {
    RegionInputs inputs;
    Bindings given;
    /// Of the region's starts.
    std::vector<Datum> data;
  };
  std::optional<Fit> find_fit(RegionCheck& check);

  /// Like the fit, with `to` for each dynamic dim that is `from` there. Nothing if no such data can be made.
  std::optional<Bindings> resized(const Region& region, const Fit& fit, int64_t from, int64_t to);

  /// Whether the value can hold anything of its type, unlike a constant or a size.
  bool varies_freely(const Value& value) const;

  /// Whether a difference on these values counts. See possible_sizes.h.
  bool can_occur(const Bindings& given) { return possible_.can_occur(given); }

  /// The data of the starts. Nothing unless all that leads up to either side of the region runs.
  std::optional<std::vector<Datum>> evaluate_starts(const RegionCheck& check, const Bindings& given,
                                                    const Attributes& arguments);
  std::vector<Datum> evaluate(std::span<const Value* const> values, const Bindings& given,
                              const Attributes& arguments) {
    return executor_.evaluate(values, given, arguments);
  }

  /// For a region in a function: the attributes of one of its calls.
  Attributes arguments_for(const Graph& graph) const;

 private:
  /// What is assumed where the analysis knows too little.
  struct Guess {
    size_t rank = 2;
    DataType element = DataType::float32;
  };

  std::set<RegionCheck::Outcome> exercise_with(RegionCheck& check, const RegionInputs& inputs, const Guess& guess);
  std::optional<RegionCheck::Outcome> attempt(RegionCheck& check, const RegionInputs& inputs, const Sizing& sizing,
                                              const Guess& guess);
  Bindings draw(const Region& region, const RegionInputs& inputs, const Sizing& sizing, const Guess& guess);
  bool original_runs(RegionCheck& check, const Bindings& given, const Attributes& arguments);
  int64_t largest_slice_bound(const Region& region);

  const Lineage& lineage_;
  Analysis& analysis_;
  const std::deque<RunTrace>& traces_;
  InputOptions options_;
  Executor executor_;
  PossibleSizes possible_;
};

}  // namespace onnxfix
