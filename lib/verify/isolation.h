#pragma once

#include "verify/region_check.h"
#include "verify/test_inputs.h"

namespace onnxfix {

/// Runs a region alone on made-up values, for when the whole model doesn't get there or shows too little.
class Isolation {
 public:
  /// `analysis` is that of the edited model.
  Isolation(const Lineage& lineage, Analysis& analysis, const InputOptions& options)
      : lineage_(lineage), analysis_(analysis), options_{.seed = options.seed}, result_(options.seed) {}

  void exercise(RegionCheck& check);
  /// A slice bound that a fix brings in is right for every size below it. This tries one above.
  void try_above_bounds(RegionCheck& check);

 private:
  /// What is assumed where analysis knows too little.
  struct Guess {
    size_t rank = 2;
    DataType element = DataType::float32;
  };
  /// The values to make up, with their types as far as they are known.
  using Roots = std::vector<std::pair<const Value*, Type>>;

  /// The region's starts, or unless `from_starts` the tensors from which shape arithmetic leads to them.
  Roots find_roots(const RegionCheck& check, bool from_starts, Bindings& constants);
  std::optional<RegionCheck::Outcome> attempt(RegionCheck& check, const Roots& roots, Bindings given,
                                              const Sizing& sizing, const Guess& guess);
  Attributes arguments_for(const Graph& graph) const;

  const Lineage& lineage_;
  Analysis& analysis_;
  InputOptions options_;
  Executor result_;
};

}  // namespace onnxfix
