#pragma once

// What the size rules work with: Facts, seen as Sizes.

#include <unordered_map>
#include <unordered_set>

#include "analysis/size.h"
#include "schema/inference.h"

namespace onnxfix {

/// A shape or a list of integers, of which some entries may be unknown.
using PartialSizes = std::vector<std::optional<Size>>;

/// Sizes travel through Analysis and libonnx as the names of dims. This converts between the two.
class SizeTable {
 public:
  /// Whether an axis may have the size 0.
  bool allows_empty = false;

  Size variable(const std::string& name) const { return Size::variable(name, allows_empty); }
  /// The length of a range that is empty if this is negative.
  Size length(const Size& span) const { return allows_empty && !is_at_least_zero(span) ? larger_of(span, 0) : span; }

  Dim dim_for(const std::optional<Size>& size);
  std::optional<Size> size_for(const Dim& dim) const;
  /// Empty unless the facts are those of an integer scalar or short list.
  PartialSizes elements_of(const Facts& facts) const;

  /// Records that the size is one that an axis can have: at least 1, or 0 if that is allowed.
  void note_axis_size(const Size& size) { axis_sizes_.insert(format_as(size)); }
  bool is_axis_size(const Size& size) const {
    return Size(allows_empty ? 0 : 1).is_at_most(size) || axis_sizes_.contains(format_as(size));
  }
  bool is_positive(const Size& size) const { return allows_empty ? Size(1).is_at_most(size) : is_axis_size(size); }
  bool is_at_least_zero(const Size& size) const { return Size(0).is_at_most(size) || is_axis_size(size); }

 private:
  std::unordered_map<std::string, Size> by_name_;
  std::unordered_set<std::string> axis_sizes_;
};

/// One node, with what is known of its inputs and outputs. Each question throws Unsupported if there is no answer.
struct NodeSizes {
  const Node& node;
  const Attributes& attributes;
  /// An omitted input is null.
  std::span<const Facts* const> inputs;
  std::span<Facts> outputs;
  SizeTable& table;

  bool has(size_t input) const { return input < inputs.size() && inputs[input]; }
  int64_t rank(size_t input) const;
  /// Counted from the front, for an axis of the first input.
  size_t axis(int64_t axis) const;
  Size dim(size_t input, size_t axis) const;
  std::vector<Size> shape(size_t input) const;

  PartialSizes partial_elements(size_t input) const;
  std::vector<Size> elements(size_t input) const;
  /// The content of a constant input, or of the attribute that older versions of the op have in its place.
  Ints numbers(size_t input, std::string_view attribute) const;
  Tensor constant(size_t input) const;

  /// Unless libonnx has found it.
  void set_rank(size_t rank, size_t output = 0) const;
  /// Gives an output the dims of the first input, but for those on these axes, which stay open.
  void keep_dims_but(const Ints& axes, size_t output = 0) const;
  /// Unless libonnx has found a number for it.
  void set_dim(size_t axis, const std::optional<Size>& size, size_t output = 0) const;
  void set_elements(const PartialSizes& sizes) const;

 private:
  const Facts& facts(size_t input) const;
};

}  // namespace onnxfix
