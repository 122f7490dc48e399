#pragma once

// Moving nodes, with their weights and values, from one element type to another. With Conv and Relu chosen for float16:
//
//   a = Conv(x, w)            a = Conv(Cast<to = float16>(x), w as float16)
//   b = Relu(a)       ->      b = Cast<to = float>(Relu(a))
//   y = Softmax(b)            y = Softmax(b)
//
//   Retyping retyping(rewriter, float32, float16, chosen);
//   if (!retyping.empty()) rewriter.report(...).meaning(Meaning::converted).fix([&] { retyping.apply(); });

#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A plan for such a move. Casts appear only at the borders, one for each value, and never undo one another.
///
/// - The schema decides what moves. A shape for Reshape, or the indices from TopK, keep their type.
/// - A chosen If, Loop or Scan passes its tensors in the new type. Choose the nodes within it separately.
/// - A constant is converted for the readers that move. A narrower integer saturates, which is right for Slice's
///   "to the end". For all other readers, ask `survives` before choosing them.
/// - A chosen Cast to the old type is replaced by one to the new type, so that it no longer rounds or wraps.
/// - Nodes on sequences of the type stay, since no Cast takes those. So do calls: see `inline_calls_with`.
///
/// The same choice on the result moves nothing. The cost is that of the chosen nodes and their readers.
class Retyping {
 public:
  /// `chosen` is in file order, with a subgraph's nodes after their owner. Edits nothing.
  Retyping(Rewriter& rewriter, DataType from, DataType to, std::span<Node* const> chosen);

  /// The model's inputs and outputs of the old type get the new one too.
  void include_interface();

  /// These stored values get the new type too. Readers that don't move get them through a Cast.
  void include_weights(std::span<Value* const> weights) { weights_.append_range(weights); }

  /// Those of the chosen nodes that do move.
  std::vector<Node*> nodes() const;
  bool empty() const { return moves_.empty() && wanted_.empty() && moved_.empty() && weights_.empty(); }

  /// Once, within a fix whose meaning is `converted`.
  void apply();

 private:
  struct Move {
    Node* node;
    Attributes attributes;
    std::vector<Use> reads;
    std::vector<Value*> results;
  };

  bool has_old_type(const Value* value) const;
  std::optional<Move> plan_node(Node& node) const;
  std::optional<Move> plan_control_flow(Node& node) const;
  void accept(Move move);
  bool is_wanted(const Use& use) const { return wanted_set_.contains({use.node, use.index}); }
  bool takes_either(const Node& reader) const;
  bool is_skippable_cast(const Value& value) const;
  Value& converted(Value& value);
  void cast_back(Value& value);
  void serve(const Use& use);
  void serve_through_cast(Value& weight);
  void retire_constant(Value& old, Value& successor);

  Rewriter& rewriter_;
  DataType from_;
  DataType to_;
  std::unordered_set<const Node*> chosen_;
  std::vector<Move> moves_;
  std::vector<Value*> weights_;
  Strings retyped_inputs_;
  Strings retyped_outputs_;
  /// The values that change their type, and the uses that read the new one.
  std::vector<Value*> moved_;
  std::vector<Use> wanted_;
  std::set<std::pair<const Node*, size_t>> wanted_set_;
  std::unordered_map<const Value*, Value*> converted_;
};

/// Whether a constant keeps its meaning in another type. Integers must fit exactly. Floats may be rounded, but none
/// may become infinite, and the largest must not fall below the normal numbers, as an epsilon would.
bool survives(const Tensor& constant, DataType type);

}  // namespace onnxfix
