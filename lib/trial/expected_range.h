#pragma once

// A model that normalizes its input tells what it expects. Networks work on numbers near 0 with a spread near 1, so
//
//   z = Div(Sub(x, [37.8, 2015]), [0.05, 5])
//
// expects the first feature of x between 37.7 and 37.9, and the second between 2002 and 2028.

#include "trial/test_inputs.h"

namespace onnxfix {

/// One range for each feature or channel, or a single one for all. Empty if the model gives no sign.
std::vector<NumberRange> expected_ranges(const Value& input, Analysis& analysis);

}  // namespace onnxfix
