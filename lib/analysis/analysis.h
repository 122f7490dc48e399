#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "ir/id_table.h"
#include "ir/model.h"
#include "schema/inference.h"

namespace onnxfix {

/// What the file claims of a value, as an output or else in an annotation.
Type declared_type(const Value& value);

/// The content of a value that depends on no input, however large it is. Nothing if it does depend on one.
std::optional<Tensor> evaluate_constant(const Value& value);

/// Types, shapes and constant values, inferred from the graph's inputs and weights alone. Annotations count only
/// for the outputs of ops that nobody knows, and one bad node leaves just its own results unknown.
///
/// It serves one model, and follows its edits: asking about a new or edited node infers that node again, and `refresh`
/// catches up with edits further upstream. Refreshing nodes in order, as the driver does, therefore costs one pass in
/// all.
class Analysis {
 public:
  /// May add to what has been inferred of a node's outputs, before anything reads them. See SymbolicSizes.
  using Refinement =
      std::function<void(const Node&, const Attributes&, std::span<const Facts* const>, std::span<Facts>)>;

  Analysis() = default;
  explicit Analysis(Refinement refinement) : refinement_(std::move(refinement)) {}

  /// The reference is good until the value is inferred again.
  const Facts& facts(const Value& value);
  const Type& type(const Value& value) { return facts(value).type; }
  DataType element(const Value& value) { return type(value).element; }
  /// Its content, if that is the same on every run. An initializer that callers can override has none.
  std::optional<Tensor> constant(const Value& value);
  /// The same, for shapes, axes and indices. Nothing for an omitted input.
  std::optional<Ints> ints(const Value* value);

  /// Why the node is invalid: its form or its types don't fit the schema, or its shapes contradict each other.
  const std::optional<std::string>& conflict(const Node& node);

  /// Takes these facts for the value from now on, to see what follows. Refresh its readers afterwards.
  void assume(const Value& value, Facts facts);

  void refresh(const Node& node);
  void refresh(const Graph& graph);
  void refresh(const Model& model);

 private:
  struct ValueState {
    Facts facts;
    size_t changed_at = 0;
    /// What the facts of an input or initializer were made from.
    LiteralRef source;
    bool overridable = false;
    bool assumed = false;
  };

  struct NodeState {
    enum class Progress : uint8_t { never, under_way, done } progress = Progress::never;
    size_t revision = 0;
    size_t inferred_at = 0;
    std::optional<int64_t> opset;
    std::optional<std::string> conflict;
  };

  ValueState& current(const Value& value);
  ValueState& leaf(const Value& value);
  void store(const Value& value, Facts facts);
  bool is_outdated(const Node& node);
  void infer_with_ancestors(const Node& node);
  void infer(const Node& node);
  std::vector<Facts> infer_op(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs);
  std::vector<Type> infer_subgraph(const Graph& graph, std::span<const Type> inputs);
  std::vector<Facts> infer_call(const Function& function, const Attributes& attributes,
                                std::span<const Facts* const> inputs);

  Refinement refinement_;
  IdTable<ValueState> values_;
  IdTable<NodeState> nodes_;
  size_t clock_ = 0;

  /// Set while the body of a function is inferred for one call.
  struct CallSite {
    Attributes arguments;
    int depth;
    /// Shared by all the calls below one node: functions that call each other twice over expand exponentially.
    size_t* nodes_left;
  };
  std::optional<CallSite> call_;
};

}  // namespace onnxfix
