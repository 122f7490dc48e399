#pragma once

// Other ways to say what a node says, for a runtime that gets the node wrong:
//
//   y = MatMul(v, m), where v has one axis      or      y = Squeeze(MatMul(Unsqueeze(v), m))
//
// A spelling is drawn like a lowering (sketch.h), and declines a node that it doesn't suit or wouldn't change. Unlike a
// lowering it may keep the op, and an op may have several. Nothing here knows which runtime needs which: the search in
// lib/runtime tries them.

#include <string_view>
#include <vector>

#include "legalize/sketch.h"

namespace onnxfix {

struct Spelling {
  /// With spaces between them. Empty for a spelling of any op.
  std::string_view ops;
  /// What happened to the node, for the report: "reshaped to 2-D".
  std::string_view phrase;
  Operands (*draw)(Sketch&);
};

/// Each file in spellings/ defines `Spellings NAME_spellings()`, and has a line in spellings.cpp.
using Spellings = std::vector<Spelling>;

/// Those for the op, the cheapest first. Its lowering is among them.
std::vector<const Spelling*> spellings_of(const OpName& op);

/// For doing without an op: its lowering, and then the spellings that are made for it. Some of these keep the op.
std::vector<Operands (*)(Sketch&)> drawings_of(const OpName& op);

/// The node as it is, with something behind it that keeps a runtime from fusing it with its readers.
const Spelling& spelling_with_barrier();

}  // namespace onnxfix
