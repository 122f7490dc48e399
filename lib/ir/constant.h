#pragma once

#include "ir/attribute.h"

namespace onnxfix {

/// The tensor that a Constant node's attributes spell, in whichever of its forms. Null if there is none.
LiteralRef constant_attribute(const Attributes& attributes);

}  // namespace onnxfix
