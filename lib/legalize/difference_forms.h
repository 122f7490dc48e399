#pragma once

// Which nodes each row of the table in differences.cpp is about. A test that needs a size or a constant which isn't
// known throws Unsupported, and the row then counts as one that may apply.

#include "analysis/analysis.h"

namespace onnxfix {

/// A node as it is. Change `opset` or `element` to ask how it would be.
struct NodeFacts {
  NodeFacts(const Node& node, Analysis& analysis);

  const Node& node;
  const Attributes& attributes;
  Analysis& analysis;
  int64_t opset;
  /// Of its first input.
  DataType element;

  /// Empty for an omitted input.
  Type type(size_t input) const;
  // These throw Unsupported if the answer isn't known.
  int64_t rank(size_t input) const;
  int64_t size(size_t input, int64_t axis) const;
  Tensor content(size_t input) const;
};

bool takes_scalar(const NodeFacts& facts);
bool takes_float16(const NodeFacts& facts);
bool takes_integers(const NodeFacts& facts);
bool takes_large_int64(const NodeFacts& facts);
bool takes_large_fmod(const NodeFacts& facts);
bool takes_complex_signal(const NodeFacts& facts);
bool takes_nothing(const NodeFacts& facts);
bool takes_no_integers(const NodeFacts& facts);
bool reduces_empty_input_oddly(const NodeFacts& facts);

bool caps_masked_scores(const NodeFacts& facts);
bool masks_single_query(const NodeFacts& facts);

bool averages_beyond_pads(const NodeFacts& facts);
bool pads_same_with_dilations(const NodeFacts& facts);
bool pads_same_negatively(const NodeFacts& facts);
bool spreads_past_kernel(const NodeFacts& facts);
bool locates_uint8_maxima(const NodeFacts& facts);
bool folds_other_than_images(const NodeFacts& facts);

bool aligns_fractional_corners(const NodeFacts& facts);
bool lands_between_cells(const NodeFacts& facts);
bool resizes_to_same_shape(const NodeFacts& facts);
bool crops_to_same_length(const NodeFacts& facts);

bool gathers_slices_of_strings(const NodeFacts& facts);
bool wraps_twice(const NodeFacts& facts);
bool reverses_nothing(const NodeFacts& facts);
bool drops_axis_of_long_parts(const NodeFacts& facts);

bool has_swapped_transform(const NodeFacts& facts);
bool scores_one_probability(const NodeFacts& facts);
bool scores_both_classes(const NodeFacts& facts);

}  // namespace onnxfix
