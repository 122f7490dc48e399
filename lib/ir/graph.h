#pragma once

// The mutable graph. Edges are pointers, and names are only labels, so it can hold a broken file as it is:
// repeated names, values that nobody defines, cycles. The Model owns everything and frees nothing early,
// so a reference stays good after an edit, and nodes can be edited while iterating over them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/literal.h"
#include "ir/type.h"

namespace onnxfix {

class Graph;
class Model;
class Node;
struct Function;

/// Marks a copy whose pointers still lead into the original. Only `clone` makes those, and mends them at once.
class ShallowCopy {
  friend class Model;
  ShallowCopy() = default;
};

/// What a file claims about a value: a ValueInfoProto without its name.
struct Annotation {
  Type type;
  Extra extra;
};

/// One place where a value is read: an input of a node, or an output of a graph.
struct Use {
  Node* node;
  size_t index;

  bool is_graph_output() const;
};

class Value {
 public:
  /// Made by Graph and Node.
  Value(Graph& graph, size_t id, std::string name) : name(std::move(name)), graph_(&graph), id_(id) {}
  Value(const Value& other, ShallowCopy) : Value(other) {}
  Value& operator=(const Value&) = delete;

  std::string name;
  /// From the graph's inputs or its value_info. Outputs have their own: see `Graph::output_annotation`.
  std::optional<Annotation> annotation;

  /// Dense within the model, and the same in every reading of one file.
  size_t id() const { return id_; }
  /// The graph that defines it.
  Graph& graph() const { return *graph_; }
  /// Null for an input, an initializer or an undefined value.
  Node* producer() const { return producer_; }
  /// Its position among the producer's outputs.
  size_t index() const { return index_; }
  /// In no particular order. Copy them before editing any.
  std::span<const Use> uses() const { return uses_; }

  bool is_input() const { return is_input_; }
  bool is_output() const;
  const LiteralRef& initializer() const { return initializer_; }
  /// False for a name that is read but never defined, and for a value whose definition was erased.
  bool is_defined() const { return producer_ || is_input_ || initializer_; }
  /// An initializer that is only a default: callers may feed another tensor. Before IR 4 they can't.
  bool is_overridable() const;

  /// Its content stands in the file: it is an initializer that callers can't override, or comes from a Constant.
  bool is_stored() const;

  /// Gives the value other content, or makes an undefined value an initializer.
  void set_initializer(LiteralRef literal);
  void replace_uses_with(Value& other);

  /// Records that `successor` now stands for what this value was. Verification compares the two.
  void hand_over_to(Value& successor);
  /// The end of the chain of `hand_over_to`.
  const Value& latest() const;

 private:
  friend class Cloner;
  friend class Graph;
  friend class Node;

  Value(const Value&) = default;

  Graph* graph_;
  size_t id_;
  Node* producer_ = nullptr;
  size_t index_ = 0;
  bool is_input_ = false;
  LiteralRef initializer_;
  std::vector<Use> uses_;
  const Value* successor_ = nullptr;
};

/// What a node calls.
struct OpName {
  std::string type;
  /// As the file spells it. The default domain is "" or "ai.onnx".
  std::string domain;
  std::string overload;

  OpName() = default;
  OpName(const char* type) : type(type) {}
  OpName(std::string type, std::string domain = {}, std::string overload = {})
      : type(std::move(type)), domain(std::move(domain)), overload(std::move(overload)) {}

  bool operator==(const OpName& other) const;
};

/// "" for both spellings of the default domain.
std::string_view canonical_domain(std::string_view domain);
/// "Relu", "com.microsoft.Gelu"
std::string format_as(const OpName& op);

class Node {
 public:
  /// Made by Graph.
  Node(Graph& graph, size_t id, OpName op) : graph_(&graph), id_(id), op_(std::move(op)) {}
  Node(const Node& other, ShallowCopy) : Node(other) {}
  Node& operator=(const Node&) = delete;

  std::string name;
  Extra extra;

  /// Dense within the model, and the same in every reading of one file.
  size_t id() const { return id_; }
  Graph& graph() const { return *graph_; }
  /// Grows with every edit of this node.
  size_t revision() const { return revision_; }
  bool is_erased() const { return erased_; }
  /// Null after the last node.
  Node* next() const {
    // An erased node keeps its link, so that an iteration which stands on it can go on.
    Node* node = next_;
    while (node && node->erased_) node = node->next_;
    return node;
  }

  const OpName& op() const { return op_; }
  /// Whether it is this op of the default domain.
  bool is(std::string_view op_type) const { return op_.type == op_type && canonical_domain(op_.domain).empty(); }
  bool is_any_of(std::initializer_list<std::string_view> op_types) const;
  /// The version at which the model, or the enclosing function, imports its domain.
  std::optional<int64_t> opset() const;
  void set_op(OpName op);

  /// An omitted input or output (a blank name) is null, and so is one past the end.
  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> outputs() const { return outputs_; }
  Value* input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  Value* output(size_t index = 0) const { return index < outputs_.size() ? outputs_[index] : nullptr; }

  /// Lengthens the list with omitted inputs if it must.
  void set_input(size_t index, Value* value);
  void set_inputs(std::vector<Value*> values);
  /// Makes a value that has no definition this node's output. The one that was there becomes undefined.
  void set_output(size_t index, Value* value);
  Value& add_output(std::string output_name);
  /// Keeps the first `count` outputs. The others become undefined.
  void truncate_outputs(size_t count);

  const Attributes& attributes() const { return attributes_; }
  void set_attributes(Attributes attributes);
  void set_attribute(std::string attribute_name, AttributeValue value);
  void erase_attribute(std::string_view attribute_name);
  /// The graphs in its attributes.
  std::vector<Graph*> subgraphs() const;

  /// Takes the node out of its graph. Its outputs become undefined.
  void erase();

 private:
  friend class Cloner;
  friend class Graph;
  friend class Model;

  Node(const Node&) = default;

  void touch();

  Graph* graph_;
  size_t id_;
  size_t revision_ = 0;
  bool erased_ = false;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  OpName op_;
  std::vector<Value*> inputs_;
  /// For each input, where this use stands in the value's list: removing a use takes constant time.
  std::vector<size_t> use_positions_;
  std::vector<Value*> outputs_;
  Attributes attributes_;
};

/// A graph's nodes in file order. Iteration sees nodes inserted ahead of it, and skips those erased.
class NodeRange {
 public:
  struct Iterator {
    using value_type = Node;
    using difference_type = std::ptrdiff_t;

    Node* node = nullptr;

    Node& operator*() const { return *node; }
    Iterator& operator++() { return *this = {node->next()}; }
    Iterator operator++(int) { return std::exchange(*this, {node->next()}); }
    bool operator==(const Iterator&) const = default;
  };

  explicit NodeRange(Node* first) : first_(first) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {}; }

 private:
  Node* first_;
};

/// The main graph, a subgraph in an attribute, or the body of a function.
class Graph {
 public:
  /// Made by Model.
  explicit Graph(Model& model);
  Graph(const Graph& other, ShallowCopy) : Graph(other) {}
  Graph& operator=(const Graph&) = delete;

  std::string name;
  Extra extra;
  /// value_info entries that belong to no inner value of this graph, or that repeat another.
  std::vector<std::pair<std::string, Annotation>> stray_annotations;

  Model& model() const { return *model_; }
  /// The node whose attribute this is. Null for the main graph and for a function's body.
  Node* owner() const { return owner_; }
  Graph* parent() const { return owner_ ? &owner_->graph() : nullptr; }
  /// The function whose body is, or encloses, this graph.
  Function* function() const;
  bool is_main() const;
  /// Whether `other` is this graph or lies within it.
  bool encloses(const Graph& other) const;
  /// The version at which the model, or the enclosing function, imports a domain.
  std::optional<int64_t> opset(std::string_view domain = "") const;

  NodeRange nodes() const { return NodeRange(first_); }
  size_t node_count() const { return node_count_; }
  /// False only if no node has a subgraph, which spares a search.
  bool may_have_subgraphs() const { return may_have_subgraphs_; }
  /// A new node without outputs, in front of `position`, or last if that is null.
  Node& insert(Node* position, OpName op, std::vector<Value*> inputs = {}, Attributes attributes = {});
  /// Moves one of this graph's nodes in front of `position`, or to the end.
  void move(Node& node, Node* position);

  /// A value that has no definition yet.
  Value& new_value(std::string value_name);

  std::span<Value* const> inputs() const { return inputs_; }
  /// The value may be an initializer as well.
  void add_input(Value& value);
  void set_inputs(const std::vector<Value*>& values);

  std::vector<Value*> initializers() const;
  Value& add_initializer(std::string value_name, LiteralRef literal);

  /// Never null.
  std::span<Value* const> outputs() const { return sink_->inputs(); }
  Annotation& output_annotation(size_t index) { return output_annotations_.at(index); }
  const Annotation& output_annotation(size_t index) const { return output_annotations_.at(index); }
  void add_output(Value& value, Annotation annotation = {});
  void set_output(size_t index, Value& value) { sink_->set_input(index, &value); }
  void erase_output(size_t index);
  /// The node, outside the list, that reads the outputs. It makes them uses like any other.
  Node& sink() const { return *sink_; }

 private:
  friend class Cloner;
  friend class Model;
  friend class Node;
  friend class Value;

  Graph(const Graph&) = default;

  void link(Node& node, Node* position);
  void unlink(Node& node);

  Model* model_;
  Node* owner_ = nullptr;
  Function* function_ = nullptr;
  Node* sink_;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  size_t node_count_ = 0;
  bool may_have_subgraphs_ = false;
  std::vector<Value*> inputs_;
  /// All that ever were initializers: dropping one takes constant time.
  std::vector<Value*> initializers_;
  std::vector<Annotation> output_annotations_;
};

}  // namespace onnxfix
