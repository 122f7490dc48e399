#pragma once

#include "rewrite/pending_sizes.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// A change to one operand, so that it follows the size of an input axis.
struct SizeEdit {
  enum class Kind : uint8_t {
    /// An entry of a list becomes `number`, such as Reshape's 0 or -1.
    set_entry,
    /// An entry of a list grows in proportion to the axis.
    scale_entry,
    /// A tensor that is the same all along an axis of length `number` grows in proportion to it.
    expand,
  };

  Kind kind;
  Use use;
  /// The entry or the axis, and how many there are.
  size_t position;
  size_t length;
  int64_t number = 0;
};

/// Within a fix. The operand was made for `size` at that axis.
void apply_edit(const SizeEdit& edit, const InputAxis& axis, int64_t size, Rewriter& rewriter);

}  // namespace onnxfix
