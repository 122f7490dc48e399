#pragma once

// What the schemas' type constraints say about a node's operands and about a value's readers.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// The tensors among a node's inputs that must have one element type.
struct OperandGroup {
  const Parameter* parameter;
  std::vector<size_t> inputs;
  /// One for each of those.
  std::vector<DataType> types;
  /// Whether an output has this type too.
  bool binds_output = false;

  bool has(DataType type) const { return std::ranges::contains(types, type); }
  bool is_mixed() const { return std::ranges::adjacent_find(types, std::not_equal_to{}) != types.end(); }
  bool is_allowed() const;
  /// The type for a shape, an index, a scale or a condition: the only one allowed, or int64 of int32 and int64.
  std::optional<DataType> fixed_type() const;
};

/// The groups that break the node's schema. None if its form is wrong too. Groups with unknown types are left out.
std::vector<OperandGroup> faulty_groups(const Node& node, Analysis& analysis);

/// The element type that one reader needs: from a declared output, the schema, or the operands beside it.
std::optional<DataType> needed_type(const Use& use, Analysis& analysis);
/// The nearest such need downstream, through ops that hand the type on.
std::optional<DataType> expected_type(const Value& value, Analysis& analysis);
/// The element type that the file declares for the value, or for what ops make of it that hand the type on. An op
/// that has a computed operand of another type than `own` is not followed, since that would explain the declaration.
std::optional<DataType> declared_element(const Value& value, DataType own, Analysis& analysis);

/// The type in which PyTorch combines tensors of two types: bool < integer < float, and the wider wins.
std::optional<DataType> promote(DataType a, DataType b);

/// Gives one reader the value in another type: a converted constant, or else through a Cast.
void cast_use(const Use& use, DataType type, Rewriter& rewriter);
void cast_group(Node& node, const OperandGroup& group, DataType type, Rewriter& rewriter);

}  // namespace onnxfix
