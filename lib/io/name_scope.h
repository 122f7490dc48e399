#pragma once

#include <string>
#include <vector>

#include "base/flat_map.h"
#include "ir/graph.h"

namespace onnxfix {

/// Turns a file's names into edges, also where the file breaks the rules. A name means its latest definition
/// before the reader, from the inside out; failing that, the first one after it; and failing that, an
/// undefined value.
class NameScope {
 public:
  NameScope(Graph& graph, NameScope* outer) : graph_(graph), outer_(outer) {}

  Graph& graph() const { return graph_; }
  void expect(size_t names) { defined_.reserve(defined_.size() + names); }
  void define(Value& value);
  /// The latest definition in this graph itself, or null.
  Value* find_own(const std::string& name) const;
  /// What the name means here. It may be a stand-in that a later definition replaces, so give it a use at once.
  Value& read(const std::string& name);
  /// Hands the names that were read but never defined to the enclosing scope.
  void close();

 private:
  Graph& graph_;
  NameScope* outer_;
  FlatMap<std::string, Value*> defined_;
  FlatMap<std::string, Value*> awaited_;
  std::vector<Value*> awaited_in_order_;
};

}  // namespace onnxfix
