#pragma once

// Finds the first node up to which a model goes wrong, and then the shortest stretch before it that still does:
//
//   a b c d e f g h      fails
//   a b c d e            is the shortest start that fails
//         d e            is the shortest stretch that fails

#include "runtime/examiner.h"

namespace onnxfix {

struct FaultyStretch {
  Sample piece;
  Fault fault;
};

/// Nothing if no stretch goes wrong. If the model does, that points to its inputs, its outputs or its header.
std::optional<FaultyStretch> first_faulty_stretch(const Sample& sample, Examiner& examiner);

}  // namespace onnxfix
