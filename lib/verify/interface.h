#pragma once

#include "verify/subject.h"

namespace onnxfix {

/// Holds the result's inputs and outputs to the original's: their names, order, element types, shapes and dim names.
/// Only what a fix has declared for a port may differ, and only at that port.
StageResult check_interface(const Subject& subject);

}  // namespace onnxfix
