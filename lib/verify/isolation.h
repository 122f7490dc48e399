#pragma once

// Runs a region alone on made-up values. The whole model may never get there (an untaken branch, a custom op on the
// way), or show too little (a NonMaxSuppression that finds nothing).

#include "trial/test_inputs.h"
#include "verify/region_inputs.h"

namespace onnxfix {

/// What each method finds is left in the RegionCheck.
class Isolation {
 public:
  /// `analysis` is that of the edited model.
  Isolation(const Lineage& lineage, Analysis& analysis, uint64_t seed)
      : lineage_(lineage), analysis_(analysis), options_{.seed = seed}, executor_(seed) {}

  /// Tries sizes, and ranks and types where those aren't known, until the region has been exercised.
  void exercise(RegionCheck& check);

  /// A bound that a fix brings in, as in x[:512], is right for every size below it. This tries a size above.
  void try_above_slice_bounds(RegionCheck& check);

 private:
  /// What is assumed where the analysis knows too little.
  struct Guess {
    size_t rank = 2;
    DataType element = DataType::float32;
  };

  bool exercise_with(RegionCheck& check, const RegionInputs& inputs, const Guess& guess);
  std::optional<RegionCheck::Outcome> attempt(RegionCheck& check, const RegionInputs& inputs, const Sizing& sizing,
                                              const Guess& guess);
  Bindings draw(const Region& region, const RegionInputs& inputs, const Sizing& sizing, const Guess& guess);
  bool original_runs(RegionCheck& check, const Bindings& given, const Attributes& arguments);
  int64_t largest_slice_bound(const Region& region);
  Attributes arguments_for(const Graph& graph) const;

  const Lineage& lineage_;
  Analysis& analysis_;
  InputOptions options_;
  Executor executor_;
};

}  // namespace onnxfix
