#pragma once

// One node, in terms of another opset. It steps through the versions of its op. At each step a VersionChange does what
// only the standard's prose tells, and then the two schemas settle the rest: attributes become inputs or the reverse,
// and changed defaults are spelled out. Where the op doesn't exist, its lowering takes over.

#include "legalize/sketch.h"

namespace onnxfix {

/// Whether the node certainly has the same form and meaning at both opsets. Types aren't looked at.
bool keeps_form(const Node& node, int64_t from, int64_t to);

struct Restated {
  Operands outputs;
  /// False if the node came out as it went in.
  bool changed = true;
};

/// Draws the sketch's node, which is written for the opset `from`, as the opset `to` of its domain has it.
/// Where its op's versions don't lead there, the op's lowering takes over.
Restated restate(Sketch& s, int64_t from, int64_t to);

}  // namespace onnxfix
