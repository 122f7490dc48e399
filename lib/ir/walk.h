#pragma once

// Questions about a model that take a walk through it.

#include <functional>
#include <string>
#include <vector>

#include "ir/model.h"

namespace onnxfix {

/// The graph and all graphs within it, outer ones first.
std::vector<Graph*> graphs_within(Graph& graph);
/// The main graph, the functions' bodies, and all graphs within them.
std::vector<Graph*> all_graphs(const Model& model);

/// The nodes of a graph and its subgraphs in file order, with a subgraph's nodes right after their owner.
std::vector<Node*> nodes_within(Graph& graph);

/// What must be computed before the node: its inputs, and the outer values that its subgraphs read.
std::vector<Value*> dependencies(const Node& node);

/// The values that a graph defines: inputs, initializers, then node outputs.
std::vector<Value*> defined_values(const Graph& graph);

/// The inputs that a caller has to feed: those without an initializer, and of each name only one.
std::vector<Value*> required_inputs(const Graph& graph);

/// Calls `visit(literal, owner)` for every initializer and tensor attribute, and stores what it returns
/// unless that is null. `owner` is the name of the initializer, or of the node.
void rewrite_literals(Model& model, const std::function<LiteralRef(const Literal&, const std::string&)>& visit);
void for_each_literal(const Model& model, const std::function<void(const Literal&, const std::string&)>& visit);

/// The node's name, or else its op and first output: "Concat_7", "Concat(y)".
std::string label(const Node& node);
/// "main/Loop_3/body", "main/Loop_3/body/Concat_7"
std::string location(const Graph& graph);
std::string location(const Node& node);
/// That of its producer, or else of its graph with its own name.
std::string location(const Value& value);

}  // namespace onnxfix
