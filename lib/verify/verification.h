#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxfix {

/// See docs/verification.md.
enum class Verdict : uint8_t { unchanged, equal, matches_test_data, runs, unverified, differs };

std::string_view format_as(Verdict verdict);

/// How a result was checked, and what came of it.
struct Verification {
  Verdict verdict = Verdict::unchanged;
  /// For `unverified` and `differs`: the rule, the place, the cause and what would help.
  std::string reason;
  /// The rules behind that.
  std::vector<std::string> rules;

  size_t fixes = 0;
  size_t fixes_exercised = 0;
  /// The places at which the two graphs differ. With none, nothing had to run.
  size_t regions = 0;
  /// The sizes at which the whole model ran, one entry a run: "batch=1, sequence=9".
  std::vector<std::string> runs;
  /// Where a fix supplied the meaning, so that there was nothing to compare with.
  std::vector<std::string> supplied;
  /// Within regions, and against test data.
  double max_abs_diff = 0;
  /// Between the two models' outputs, after a conversion of element types.
  std::optional<double> end_to_end_diff;
  /// After a conversion to float16, the largest error as a share of its output's size.
  std::optional<double> end_to_end_share;
  /// What the user's runtime made of the result, or that only its table was consulted.
  std::optional<std::string> runtime;
  std::vector<std::string> notes;

  struct Failure {
    std::string location;
    std::string cause;
  };
  /// Set if the model can't run, and no input would change that.
  std::optional<Failure> incurable;
};

}  // namespace onnxfix
