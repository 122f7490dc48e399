#pragma once

// The axes to which --set-shape has yet to give their size or name.

#include "analysis/analysis.h"
#include "rewrite/conversions.h"

namespace onnxfix {

struct InputAxis {
  Value* input;
  size_t axis;
};

struct PendingSize {
  InputAxis place;
  Dim from;
  /// With the size that --set-dim gives to the name, if any.
  Dim to;
};

/// It passes over what --set-shape says of an input that the model lacks, or that has another rank.
std::vector<PendingSize> pending_sizes(const Model& model, const Conversions& conversions);

/// Makes the analysis take the fixed ones among them for unknown, and says whether there are any. A repair then holds
/// for any size: SAME padding, say, isn't written out for the length that the axis is about to lose.
bool hide_pending_sizes(const Model& model, const Conversions& conversions, Analysis& analysis);

}  // namespace onnxfix
