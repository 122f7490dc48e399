#pragma once

#include <optional>
#include <span>

#include "io/test_data.h"
#include "ir/model.h"
#include "trial/compare.h"

namespace onnxfix {

/// Whether the model's outputs depend on random numbers, so that no stored outputs can be expected to match.
bool has_random_ops(const Model& model);

/// What a whole model's rounding and quantization explain, against another implementation's outputs.
Tolerance end_to_end_tolerance(const Model& model);

/// As `compare`, but what is stored may have NumPy's default type in place of the output's.
Comparison compare_with_stored(const Datum& output, const Datum& stored, const Tolerance& tolerance);

/// Compares the outputs of a graph with those expected by name. The mismatch says how far off each one is.
Comparison compare_outputs(const Graph& graph, std::span<const Datum> outputs, const Feed& expected,
                           const Tolerance& tolerance);

}  // namespace onnxfix
