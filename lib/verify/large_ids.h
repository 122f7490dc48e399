#pragma once

// Made-up integers are small, so that they work as indices and counts. After int64 or double has been narrowed, that
// hides what real ids do: id * 1000003 passes int32 from id = 2148 on, and a float drops digits above 2^24.

#include "verify/freed_axes.h"
#include "verify/paired_run.h"

namespace onnxfix {
/// Runs a narrowed model once more, with integers as large as real ones.
StageResult run_large_ids(const Subject& subject, PairedRun& paired, FreedAxes& freed);

}  // namespace onnxfix
