#pragma once

// The rewrites that the table in differences.cpp names.

#include "legalize/version_change.h"

namespace onnxfix {

// Each of these changes a node so that the standard gives what onnxruntime gave before.
void unmask_single_query(Form& form, Sketch& s);
void count_cells_beyond_pads(Form& form, Sketch& s);
void scale_to_whole_lengths(Form& form, Sketch& s);
void copy_instead_of_resizing(Form& form, Sketch& s);

/// ReduceMax or ReduceMin of int64 as two reductions of int32: first the high halves, and then the low halves of the
/// numbers that won.
Operands reduce_by_halves(Sketch& s);

}  // namespace onnxfix
