#pragma once

#include "exec/kernel.h"

namespace onnxfix {

/// Every kernel, ordered by op and version.
const KernelTable& all_kernels();

/// The kernel for an op at an opset, or null. An op that is used before it existed gets its first meaning.
const KernelEntry* find_kernel(const OpName& op, int64_t opset);

/// The opset by which a node is run. A domain other than the default that the model forgot to import is read
/// at its newest version; nothing if the default domain is not imported.
std::optional<int64_t> execution_opset(const Node& node);

/// Null also for a call of a local function.
const KernelEntry* find_kernel(const Node& node);

}  // namespace onnxfix
