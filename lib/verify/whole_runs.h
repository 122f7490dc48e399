#pragma once

// The stages that run the whole result. Each adds what it saw to the record.

#include "verify/freed_axes.h"
#include "verify/paired_run.h"

namespace onnxfix {

struct TestDataResult {
  /// Whether there are stored outputs, and the result gives them.
  bool matches = false;
  StageResult objection;
};

/// Compares the result's outputs with those that one set of test data has stored, if any.
TestDataResult compare_with_test_data(const Subject& subject, const TestData& set, std::span<const Datum> outputs,
                                      Verification& record);

/// Runs the user's test data, which there must be.
TestDataResult run_test_data(const Subject& subject, PairedRun& paired, const FreedAxes& freed, Verification& record);

/// Runs made-up inputs at two sets of sizes. It is no objection if the model takes none of them.
StageResult run_made_up_inputs(const Subject& subject, PairedRun& paired, FreedAxes& freed, Verification& record);

/// Runs the model again for each branch that has a region and wasn't taken, with the conditions overruled. The values
/// there then have the shapes that the model gives them, which inference often can't tell.
StageResult run_untaken_branches(const Subject& subject, PairedRun& paired, FreedAxes& freed);

}  // namespace onnxfix
