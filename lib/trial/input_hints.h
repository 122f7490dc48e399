#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/analysis.h"
#include "trial/test_inputs.h"

namespace onnxfix {

/// What the readers of a value reveal about the data that it is meant to hold.
struct InputHints {
  /// The user has stated this, so it overrules the rest.
  std::optional<NumberRange> range;
  /// It indexes an axis of this size.
  std::optional<int64_t> index_limit;
  /// It is a size, a count or a divisor, so small and positive.
  bool is_count = false;
  /// It is a shape or a list of sizes, for which these numbers are known to work.
  Ints sizes;
  /// It names axes, none of them twice.
  bool lists_axes = false;
  /// Numbers that it is tested for equality with, or looked up by.
  std::vector<double> keys;
  /// Numbers that it is compared with.
  std::vector<double> thresholds;
  /// The same for each feature, from tree ensembles.
  std::map<int64_t, std::vector<double>> thresholds_by_feature;
  Strings vocabulary;
};

InputHints find_input_hints(const Value& value, Analysis& analysis);

/// By name, the inputs of a model that are shapes or sizes, with the numbers that are known to work. A rewrite may hide
/// what they are for, as when AffineGrid becomes arithmetic, so this is for asking the original.
std::map<std::string, Ints> known_size_inputs(const Model& model);

}  // namespace onnxfix
