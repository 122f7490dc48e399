#pragma once

#include "base/bytes.h"

namespace onnxfix {

/// The same bytes, mapped from a temporary file without a name, so that they take no memory until they are read.
/// They are returned as they are if no such file can be written.
Bytes spilled(const Bytes& bytes);

}  // namespace onnxfix
