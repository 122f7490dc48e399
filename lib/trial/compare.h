#pragma once

#include <optional>
#include <string>

#include "ir/datum.h"

namespace onnxfix {

/// How far a float may be from the expected one: `relative * |expected| + absolute + scaled * largest |expected|`.
/// Everything else must match exactly: integers, booleans, strings, shapes and types.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  /// Allows for cancellation without letting outputs near 1e-9 pass unseen, as a fixed `absolute` would.
  double scaled = 0;

  /// What rounding explains, when the coarsest float type on the way is `coarsest`.
  static Tolerance of_rounding(DataType coarsest);
};

struct Comparison {
  /// What differs, where and by how much. Absent if the two agree.
  std::optional<std::string> mismatch;
  double max_abs_diff = 0;
  /// How many elements disagree.
  size_t differing = 0;
};

Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance);

}  // namespace onnxfix
