#pragma once

#include "rewrite/rule.h"

namespace onnxfix {

/// Every rule. Within a phase they run in this order.
Rules all_rules();

}  // namespace onnxfix
