#pragma once

#include "exec/kernel.h"

namespace onnxfix {

/// Every kernel, ordered by op and version.
const KernelTable& all_kernels();

/// The kernel for an op at an opset, or null. An op that is used before it existed gets its first meaning.
const KernelEntry* find_kernel(const OpName& op, int64_t opset);

/// Null also for a call of a local function.
const KernelEntry* find_kernel(const Node& node);

}  // namespace onnxfix
