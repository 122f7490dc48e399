#pragma once

#include <optional>
#include <string>

#include "exec/executor.h"
#include "trial/compare.h"
#include "verify/regions.h"

namespace onnxfix {

/// The evidence about one region. It is shown the result's values, runs the original's side on them and compares.
class RegionCheck {
 public:
  /// `tolerance` overrides the one that follows from the element types.
  RegionCheck(Region region, Executor& original, std::optional<Tolerance> tolerance);

  const Region region;
  /// The values of the result that `examine` needs: the region's starts, then its ends.
  std::vector<const Value*> watched;
  std::span<const Value* const> starts() const { return std::span(watched).first(region.starts.size()); }
  std::span<const Value* const> ends() const { return std::span(watched).subspan(region.starts.size()); }

  enum class Outcome : uint8_t {
    original_fails,
    /// They agree, but have no numbers to show for it: all is empty or NaN.
    agrees_on_nothing,
    /// They agree on values that are all the same, which could hide a mistake.
    agrees_trivially,
    agrees,
    differs,
  };
  Outcome examine(std::span<const Datum> data, const Attributes& arguments);

  /// Runs just the original's side, on the data of the starts. Nothing if it fails.
  std::optional<std::vector<Datum>> run_original(std::span<const Datum> starts, const Attributes& arguments);

  Comparison compare_ends(std::span<const Datum> ends, std::span<const Datum> expected,
                          const Tolerance& tolerance) const;
  /// What rounding explains, given the types of this data and of all that the region has computed so far.
  Tolerance tolerance_for(std::span<const Datum> data) const;

  bool was_reached = false;
  bool exercised = false;
  /// It agreed only on values that the original's narrower types can hold.
  bool original_loses_precision = false;
  std::optional<std::string> mismatch;
  /// What last kept it from being exercised.
  std::string obstacle = "no run reached it";
  double max_abs_diff = 0;

 private:
  std::optional<std::vector<Datum>> run_result_narrowed(std::span<const Datum> starts, const Attributes& arguments);

  Executor& original_;
  std::optional<Tolerance> tolerance_;
  DataType coarsest_inside_ = DataType::undefined;
};

}  // namespace onnxfix
