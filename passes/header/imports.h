#pragma once

// What the rules about opset imports share.

#include <map>

#include "rewrite/rewriter.h"

namespace onnxfix {

using Nodes = std::vector<const Node*>;

/// The imports of the model, given its main graph, or of a function, given its body.
Opsets& imports_of(const Graph& root);

/// The nodes in and below a graph, by canonical domain.
std::map<std::string, Nodes> nodes_by_domain(Graph& root);

/// How many of the nodes are of a known op, but not in the form that it has at this opset.
size_t count_misfits(const Nodes& nodes, int64_t opset);

/// Within a fix, before it imports this opset: declares the nodes that get their meaning from it.
void supply_meaning(const Nodes& nodes, int64_t opset, Rewriter& rewriter);

/// The model's imports that no node uses. Any fix may come to need the default domain, so that is never among them.
std::vector<OpsetImport> droppable_imports(const Model& model, const Rewriter& rewriter);

/// Within a fix: removes it from the model and from its functions.
void drop_import(Model& model, const std::string& domain);

/// "the default domain", "the domain 'com.microsoft'"
std::string domain_phrase(std::string_view domain);

}  // namespace onnxfix
