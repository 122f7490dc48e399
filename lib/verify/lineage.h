#pragma once

#include <vector>

#include "ir/model.h"

namespace onnxfix {

/// Connects the three forms of a model: the `original` as it was read, the `edited` one that the rules made of a
/// second reading (so ids agree), and the `result`, which is the edited one written and read again.
///
/// It only proposes which values to compare. Nothing is taken as proven because of it.
class Lineage {
 public:
  /// Throws Invalid if the result doesn't have the edited model's structure.
  Lineage(const Model& original, const Model& edited, const Model& result);

  const Model& original;
  const Model& edited;
  const Model& result;

  /// What became of a value of the original or the edited model. Null if nothing did.
  const Value* in_result(const Value& value) const;
  /// What a value or node of the result was written from.
  const Value& in_edited(const Value& value) const { return *edited_values_[value.id()]; }
  const Node& in_edited(const Node& node) const { return *edited_nodes_[node.id()]; }

 private:
  void link(const Graph& from, const Graph& to);
  void link(const Node& from, const Node& to);
  void link(const Value& from, const Value& to);

  std::vector<const Value*> result_values_;
  std::vector<const Value*> edited_values_;
  std::vector<const Node*> edited_nodes_;
};

}  // namespace onnxfix
