#pragma once

#include "ir/model.h"
#include "rewrite/conversions.h"

namespace onnxfix {

/// The constant that --bind gives an input.
///
/// A single value fills the input. Where another input has a dim of the same name, the fill follows its size:
///
///   ids[batch,seq], types[batch,seq] with --bind types=0      types = Expand(0, Shape(ids))
struct Binding {
  /// The axis of another input from which an axis takes its size.
  struct Source {
    Value* input;
    size_t axis;
  };

  /// `conversions` has the pending edits and the final names. Throws UsageError if the data doesn't fit the input.
  static Binding of(const Value& input, const Conversions& conversions);

  /// It has size 1 on each axis that has a source.
  Tensor content;
  /// By axis.
  std::map<size_t, Source> sources;
  /// The sizes that this gives to named dims, by their final names.
  std::map<std::string, int64_t> sizes;
};

}  // namespace onnxfix
