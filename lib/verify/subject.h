#pragma once

// What the stages of verification share.

#include "rewrite/finding.h"
#include "trial/trial_options.h"
#include "verify/lineage.h"
#include "verify/verification.h"

namespace onnxfix {

/// What is being verified.
struct Subject {
  const Lineage& lineage;
  /// Of the edited model.
  Analysis& analysis;
  std::span<const Finding> findings;
  const TrialOptions& options;

  bool has_fix(Meaning meaning) const {
    return std::ranges::any_of(findings, [&](const Finding& one) { return one.fixed && one.meaning == meaning; });
  }

  /// Their positions among the findings.
  std::vector<size_t> all_fixes() const {
    std::vector<size_t> fixes;
    for (size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].fixed) fixes.push_back(i);
    }
    return fixes;
  }
};

/// Why a stage doesn't accept the result. No stage sets the verdict: each returns one of these, or nothing.
struct Objection {
  /// `differs` or `unverified`.
  Verdict verdict;
  std::string reason;
  /// The findings that may be to blame. Absent if it isn't about a change, as when a model misses its test data.
  std::optional<std::vector<size_t>> suspects;
};

using StageResult = std::optional<Objection>;

}  // namespace onnxfix
