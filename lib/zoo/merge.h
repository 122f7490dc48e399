#pragma once

#include <vector>

#include "ir/tensor.h"
#include "report/result.h"

namespace onnxfix {

/// The results in JSON Lines reports, in the order that one run over all their models would give. For a model that
/// occurs twice, the later result counts. Throws FileError, with the line at fault.
std::vector<Result> merge_reports(const Strings& paths);

}  // namespace onnxfix
