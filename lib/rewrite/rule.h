#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rewrite/finding.h"
#include "rewrite/request.h"

namespace onnxfix {

class Graph;
class Model;
class Node;
class Rewriter;

/// A phase runs only when all those before it have nothing left to fix, so a rule may rely on their results.
enum class Phase : uint8_t {
  /// Header fields, imports and stored tensors.
  header,
  names,
  order,
  nodes,
  conversions,
  /// Explains what no rule could fix. These rules always run.
  diagnosis,
  annotations,
};

/// One kind of defect, or one conversion: its documentation, detection and fix. See docs/extending.md.
struct Rule {
  /// The defect, in kebab-case.
  std::string_view name;
  /// What is wrong, in a sentence or two.
  std::string_view summary;
  /// What the checker or a runtime says about it, one message a line.
  std::string_view symptom;
  /// What the fix does, or what the user can do.
  std::string_view remedy;

  Phase phase = Phase::nodes;
  /// These three are the defaults for its findings.
  Severity severity = Severity::error;
  Safety safety = Safety::safe;
  Meaning meaning = Meaning::preserved;
  /// Its errors are judgements about a valid model, so that --skip silences them. Other errors stay, unfixed.
  bool heuristic = false;
  /// For a conversion: whether the user asked for it.
  bool (*wanted)(const Request&) = nullptr;

  /// Limits `on_node` to these ops: "Slice", "com.microsoft.Gelu".
  std::vector<std::string_view> ops;
  /// In a function an attribute may be a reference, whose value varies by call. `on_node` gets such nodes only
  /// if this is set.
  bool handles_references = false;

  /// The driver takes these through every subgraph and function body.
  void (*on_model)(Model&, Rewriter&) = nullptr;
  void (*on_graph)(Graph&, Rewriter&) = nullptr;
  void (*on_node)(Node&, Rewriter&) = nullptr;
};

using Rules = std::span<const Rule* const>;

}  // namespace onnxfix
