#pragma once

// What kind of thing an op does, and what its operands are for. The standard says this in prose alone.
// Ask here instead of listing ops by name:
//
//   if (has_trait(node, Trait::moves) && role_of(use) == Role::data) ...  // The elements come out as they went in.

#include <vector>

#include "ir/graph.h"

namespace onnxfix {

/// An op has any number of these. Combine them with `|`.
enum class Trait : uint16_t {
  none = 0,
  /// Each element of its results is a copy of an element of its data operands, or is a filler: Reshape, Gather, Pad.
  moves = 1 << 0,
  /// All that it asks of elements is which is larger: Max, ArgMax, Less, Clip.
  orders = 1 << 1,
  /// All that it asks of elements is whether they are equal, to each other or to zero: Equal, NonZero.
  matches = 1 << 2,
  /// It doesn't look at the elements of its operand at all: Shape, EyeLike.
  reads_shape = 1 << 3,
  /// On integers, a result may be too large for their type, and wraps around: Add, Neg, MatMul.
  wraps = 1 << 4,
  /// The low bits of its results depend only on the low bits of its operands, so the sign doesn't matter: Add, not Div.
  modular = 1 << 5,
  /// It combines the elements along the axes that it is given: ReduceSum.
  reduces = 1 << 6,
  /// Its operands are stretched to one shape, as in NumPy, and it works on them element by element: Add, Where.
  broadcasts = 1 << 7,
  /// It takes or gives integers that stand for reals, so their element type is part of what it computes.
  quantized = 1 << 8,
  /// It rounds reals to such integers. The least change in its input can move a result by a whole step.
  quantizes = 1 << 9,
  /// It draws random numbers. Dropout does so only in training.
  random = 1 << 10,
  /// Its results are small whatever goes in: Sigmoid, Sin.
  bounded = 1 << 11,
  /// Its results jump, so that a tiny change in an operand can make a large one: Floor, Sign.
  jumps = 1 << 12,
  /// It sums products, as a matrix product does. That is where a network spends its time: MatMul, Conv, LSTM.
  contracts = 1 << 13,
  /// It squares its operand on the way, as a normalization does for the variance.
  squares = 1 << 14,
};

constexpr Trait operator|(Trait a, Trait b) { return Trait(std::to_underlying(a) | std::to_underlying(b)); }

/// What an operand is for.
enum class Role : uint8_t {
  /// Numbers to compute with or to move, weights included.
  data,
  /// Sizes, or what they follow from: counts, pads, repeats, steps and scales.
  shape,
  axes,
  /// Positions in another operand or in the result.
  indices,
  /// A limit, where any number that is out of range means "no limit": the ends of Slice, the min of Clip.
  bound,
  /// Anything else that steers the op, such as a condition or a threshold.
  option,
};

struct OpTraits {
  Trait traits = Trait::none;
  /// By operand. Those beyond the list are data.
  std::vector<Role> roles;

  /// Whether it has at least one of them.
  bool has(Trait any) const { return (std::to_underlying(traits) & std::to_underlying(any)) != 0; }
  Role role(size_t operand) const { return operand < roles.size() ? roles[operand] : Role::data; }

  /// Whether it computes no new numbers, so that it gives the same in any type which holds all its elements.
  bool only_selects() const { return has(Trait::moves | Trait::orders | Trait::matches | Trait::reads_shape); }
  /// Whether the shape of a result depends on the content of this operand.
  bool decides_shape(size_t operand) const {
    return role(operand) == Role::shape || role(operand) == Role::axes ||
           (role(operand) == Role::bound && has(Trait::moves));
  }
};

/// Null for an op that onnxfix doesn't know.
const OpTraits* find_traits(const OpName& op);

/// An unknown op, or a call of a local function, has no traits and only data operands.
const OpTraits& traits_of(const Node& node);

inline bool has_trait(const Node& node, Trait any) { return traits_of(node).has(any); }
inline Role role_of(const Use& use) { return traits_of(*use.node).role(use.index); }

/// Every op of the table.
std::vector<OpName> ops_with_traits();

}  // namespace onnxfix
