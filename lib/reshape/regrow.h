#pragma once

// A value of a fixed shape may have to match one that varies, as position ids must match the tokens. This finds out how
// it was made, and makes it again at the size that is wanted:
//
//   ids = [0, 1, 2, 3]                        ids = Range(0, seq, 1)
//   p = Gather(table, ids)            ->      p = Gather(table, ids)
//   y = Add(tokens, p)                        y = Add(tokens, p)
//
// The nodes on the way are copied, since other readers may need the old size. The search ends at an op that takes a
// size, or at a constant whose content shows how it goes on.

#include "reshape/size_planner.h"

namespace onnxfix {

/// `shape` differs from the value's own in dims that were fixed, and has the same old sizes. If the value can't be made
/// without inventing numbers, the error names the constant or the input that is in the way.
std::expected<Builder, std::string> regrow(const Value& value, const Sizes& shape, SizePlanner& planner);

}  // namespace onnxfix
