#pragma once

// Everything that a rule includes.

#include <functional>
#include <optional>
#include <unordered_set>

#include "analysis/analysis.h"
#include "analysis/claims.h"
#include "ir/walk.h"
#include "rewrite/debug_mode.h"
#include "rewrite/driver.h"
#include "rewrite/emitter.h"
#include "rewrite/outside_references.h"
#include "schema/op_traits.h"

namespace onnxfix {

class SymbolicSizes;

/// Where a finding is: a node, a value, one use of a value, a graph, or the model as a whole.
struct Place {
  Place(const Node& node) : location(onnxfix::location(node)), node(&node) {}
  Place(const Value& value) : location(onnxfix::location(value)), node(value.producer()), value(&value) {}
  Place(const Use& use);
  Place(const Graph& graph) : location(onnxfix::location(graph)) {}
  Place(const Model&) : location("model") {}

  std::string location;
  const Node* node = nullptr;
  const Value* value = nullptr;
};

/// A finding that has just been reported. Adjust it, then end with `fix` or `guess` if there is a fix.
class Report {
 public:
  Report& warning() { return set(&Finding::severity, Severity::warning); }
  Report& error() { return set(&Finding::severity, Severity::error); }
  Report& severity(Severity severity) { return set(&Finding::severity, severity); }
  Report& meaning(Meaning meaning) { return set(&Finding::meaning, meaning); }
  /// For a finding that the running rule makes on behalf of another.
  Report& rule(std::string name) { return set(&Finding::rule, std::move(name)); }
  Report& safety(Safety safety);
  Report& unsafe() { return safety(Safety::unsafe); }
  /// For what keeps a model from running in the target: an error only if the user has named it.
  Report& severity_by_target();

  template <class... Args>
  Report& help(fmt::format_string<Args...> format, Args&&... args) {
    return set(&Finding::help, fmt::format(format, std::forward<Args>(args)...));
  }

  /// Runs `edit` now if the options allow it, and says whether it did. All edits of a model happen in here.
  /// Nodes and constants that lose their last use are removed afterwards.
  bool fix(const std::function<void()>& edit);
  /// An unsafe fix with several alternatives, the likeliest first, of which test data may pick another.
  bool guess(size_t alternatives, const std::function<void(size_t)>& edit);

 private:
  friend class Rewriter;

  Report(Rewriter& rewriter, size_t index, Place place, Safety safety)
      : rewriter_(rewriter), index_(index), place_(std::move(place)), safety_(safety) {}
  Finding& finding() const;
  template <class T>
  Report& set(T Finding::* member, T value) {
    finding().*member = std::move(value);
    return *this;
  }

  Rewriter& rewriter_;
  size_t index_;
  Place place_;
  Safety safety_;
};

/// A rule's view of the run: what is known, where findings go, and the edits that rules share.
class Rewriter {
 public:
  Rewriter(Model& model, Analysis& analysis, const RuleSetup& setup);

  Model& model;
  Analysis& analysis;
  const Selection& selection;
  const Conversions& conversions;
  const Target& target;
  /// Null under `check` and --no-verify.
  const Trials* const trials;
  FreshNames fresh_name;
  const OutsideReferences outside;

  template <class... Args>
  Report report(Place place, fmt::format_string<Args...> format, Args&&... args) {
    return add_finding(std::move(place), fmt::format(format, std::forward<Args>(args)...));
  }

  /// Whether an error that could not be fixed lies at this node, or else anywhere upstream of this value.
  /// What follows from such an error is not worth a finding of its own, and must not be papered over.
  bool has_open_error(const Node& node) const { return open_nodes_.contains(&node); }
  bool follows_open_error(const Value& value);
  bool has_open_errors() const { return std::ranges::any_of(findings_, &Finding::is_open_error); }

  /// The first thing that the rules would fix, or call an error, if the function's body stood in the place of this
  /// call.
  std::optional<Finding> finding_within(const Node& call);

  /// Sizes that hold for every input, empty ones too. They are worked out on demand and once in a sweep, so they are
  /// for phases whose fixes keep what each value holds.
  SymbolicSizes& sizes();

  Emitter before(Node& node);
  /// Right after the value is defined.
  Emitter after(Value& value);
  Emitter at_end(Graph& graph);

  /// From now on `replacement` is what `old` was: it gets its uses (but for those in nodes that this fix made)
  /// and, if it is new, its name and annotation. Verification compares the two.
  void replace(Value& old, Value& replacement);
  /// Replaces each output, and erases the node. A null leaves out an output that nobody uses.
  void replace(Node& node, const Operands& replacements);

  /// Within a fix that goes on to replace nodes of its own: `replace` takes what exists by now for old.
  void begin_next_edit() {
    first_new_node_ = model.node_ids();
    first_new_value_ = model.value_ids();
  }

  /// Within a fix: one more value that gets its meaning from it, beyond those at the finding's place.
  void supply(const Value& value) { findings_[*fixing_].footprint.supplied.push_back(value.id()); }
  /// Within a fix: the models are to be compared at the axis's old size, and the result tried at another.
  void free(FreedAxis axis) { findings_[*fixing_].footprint.freed.push_back(std::move(axis)); }
  /// Within a fix, before it edits: the model is to be compared with what it is now, and not with the original.
  void change_precision(DataType precision);
  /// From here on, constants are still folded, but no simplification fuses again what a fix has spelled out.
  void keep_spellings() { keeps_spellings_ = true; }

  /// Within a fix: declares one change to an input or an output of the model, by the name that it had before.
  void change_input(std::string name, PortChange::Kind kind, std::string new_name = {});
  void change_output(std::string name, PortChange::Kind kind, std::string new_name = {});
  /// The same for whichever of the two a claim is about, and nothing for an inner value.
  void change_port(const Claim& claim, PortChange::Kind kind);

 private:
  friend class Driver;
  friend class Report;

  Report add_finding(Place place, std::string message);
  /// Which of its alternatives a fix may apply, if any.
  std::optional<size_t> permission(const Finding& finding) const;
  void apply(size_t index, const Place& place, const std::function<void()>& edit);
  void remove_released();
  Value& keep_name(Value& old, Value& replacement);

  const RuleSetup& setup_;
  DebugMode debug_;
  /// The rule that is running, and whether the options let it fix anything.
  const Rule* rule_ = nullptr;
  bool rule_enabled_ = true;
  bool keeps_spellings_ = false;

  std::vector<Finding> findings_;
  /// For each finding, its rule and its place.
  std::vector<std::pair<const Rule*, Place>> origins_;
  size_t fix_count_ = 0;
  std::unordered_set<const Node*> open_nodes_;
  std::optional<std::unordered_set<const Value*>> downstream_of_errors_;
  std::shared_ptr<SymbolicSizes> sizes_;

  /// While a fix runs: its finding, its edits, and the first ids that are its own.
  std::optional<size_t> fixing_;
  Journal journal_;
  size_t first_new_node_ = 0;
  size_t first_new_value_ = 0;
};

}  // namespace onnxfix
