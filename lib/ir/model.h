#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/graph.h"

namespace onnxfix {

struct OpsetImport {
  std::string domain;
  int64_t version = 0;
  Extra extra;
};

struct Opsets {
  std::vector<OpsetImport> imports;

  /// Of several imports of one domain the last counts, as it does for the checker and onnxruntime.
  std::optional<int64_t> find(std::string_view domain) const;
  /// Changes every import of the domain, or adds one.
  void set(std::string_view domain, int64_t version);
};

/// A model-local function.
struct Function {
  OpName name;
  /// The attributes that have no default.
  Strings parameters;
  Attributes defaults;
  Opsets opsets;
  Graph* body = nullptr;
  Extra extra;

  /// The values that the body's attribute references have in a call with these attributes.
  Attributes arguments(const Attributes& given) const;
};

/// The nodes and values that were edited while it was attached to a model, with repeats.
struct Journal {
  std::vector<Node*> nodes;
  std::vector<Value*> values;
  /// Values that lost their last use.
  std::vector<Value*> released;
};

class Model {
 public:
  Model() : graph_(&new_graph()) {}
  Model& operator=(const Model&) = delete;

  std::optional<int64_t> ir_version;
  Opsets opsets;
  std::string producer_name;
  std::string producer_version;
  Extra extra;
  /// The file that it was read from, if any. External data lies beside it.
  std::string path;

  Graph& graph() const { return *graph_; }
  /// Before IR 3 there were no imports, and every model had opset 1.
  std::optional<int64_t> opset(std::string_view domain = "") const;

  const std::vector<Function*>& functions() const { return functions_; }
  Function* find_function(const OpName& name) const;
  Function& add_function(OpName name);
  void erase_function(const Function& function);

  /// An empty graph, to be put in an attribute.
  Graph& new_graph() { return graphs_.emplace_back(*this); }

  /// Ids count up from 0, and erased nodes and values keep theirs.
  size_t node_ids() const { return nodes_.size(); }
  size_t value_ids() const { return values_.size(); }
  const Node& node(size_t id) const { return nodes_[id]; }
  const Value& value(size_t id) const { return values_[id]; }
  Node& node(size_t id) { return nodes_[id]; }
  Value& value(size_t id) { return values_[id]; }

  /// Edits are recorded in the journal until another, or null, replaces it.
  void attach(Journal* journal) { journal_ = journal; }

 private:
  friend class Cloner;
  friend class Graph;
  friend class Node;
  friend class Value;

  /// The first step of `clone`.
  Model(const Model& other);

  Node& new_node(Graph& graph, OpName op) { return nodes_.emplace_back(graph, nodes_.size(), std::move(op)); }
  Value& new_value(Graph& graph, std::string name) {
    return values_.emplace_back(graph, values_.size(), std::move(name));
  }
  void touch(Node& node);
  void touch(Value& value);

  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::deque<Graph> graphs_;
  std::deque<Function> function_storage_;
  std::vector<Function*> functions_;
  std::unordered_multimap<std::string, Function*> functions_by_type_;
  Journal* journal_ = nullptr;
  Graph* graph_;
};

}  // namespace onnxfix
