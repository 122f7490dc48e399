#pragma once

#include <optional>
#include <span>

#include "rewrite/finding.h"
#include "verify/compare.h"
#include "verify/lineage.h"
#include "verify/test_inputs.h"
#include "verify/verification.h"

namespace onnxfix {

struct VerifyOptions {
  InputOptions inputs;
  std::optional<TestData> test_data;
  /// In place of the tolerances that follow from the element types.
  std::optional<Tolerance> tolerance;
};

/// Shows that the result computes what the original does. `analysis` is that of the edited model.
Verification verify(const Lineage& lineage, Analysis& analysis, std::span<const Finding> findings,
                    const VerifyOptions& options);

}  // namespace onnxfix
