#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rewrite/conversions.h"
#include "rewrite/finding.h"

namespace onnxfix {

class Graph;
class Model;
class Node;
class Rewriter;

/// A phase runs only when all those before it have nothing left to fix, so a rule may rely on their results.
enum class Phase : uint8_t {
  /// Edits of the interface. They run once, on the model as it was read: see `edit_interface`.
  interface,
  /// Header fields, imports and stored tensors.
  header,
  names,
  order,
  nodes,
  /// Gives the inputs other sizes, before any conversion can take the old ones for granted. The repairs before it are
  /// not shown the sizes that will change: see pending_sizes.h.
  sizes,
  /// Makes a sound graph smaller and plainer, as --simplify asks.
  simplification,
  conversions,
  /// Explains what no rule could fix. These rules always run.
  diagnosis,
  annotations,
};

/// For a rule that changes a sound model, and so runs only where that is needed. --select switches it on too.
enum class OptIn : uint8_t {
  no,
  /// The target lists it among its rules.
  by_target,
  /// The same, but only if the user has named that target.
  by_named_target,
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
  bool (*wanted)(const Conversions&) = nullptr;
  /// If it has `wanted` too, either switches it on.
  OptIn opt_in = OptIn::no;
  /// A function's body shows no types, so the rules of the phase `nodes` are also tried on each call with the body in
  /// its place. A rule of another phase sets this to be tried with them.
  bool needs_types = false;
  /// The fixes of other rules remove what it goes by. Its `on_model` runs in the first sweep of its phase alone, and
  /// its findings last.
  bool runs_once = false;

  /// Limits `on_node` to these ops: "Slice", "com.microsoft.Gelu".
  std::vector<std::string_view> ops;
  /// In a function an attribute may be a reference, whose value varies by call. `on_node` gets such nodes only
  /// if this is set.
  bool handles_references = false;

  /// The driver takes these through every subgraph and function body.
  void (*on_model)(Model&, Rewriter&) = nullptr;
  void (*on_graph)(Graph&, Rewriter&) = nullptr;
  void (*on_node)(Node&, Rewriter&) = nullptr;
  /// Whatever the rule's phase, this is called only when the other callbacks have nothing left to fix.
  void (*on_finished_model)(Model&, Rewriter&) = nullptr;

  bool is_on_request() const { return wanted || opt_in != OptIn::no; }
};

using Rules = std::span<const Rule* const>;

}  // namespace onnxfix
