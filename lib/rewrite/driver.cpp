// The driver offers the model to the rules, phase by phase. After a sweep that fixed anything it starts over from the
// first phase, since one fix may uncover work for any rule. The findings of the last round are those that stay open.

#include "rewrite/driver.h"

#include <array>

#include "base/budget.h"
#include "base/text.h"
#include "io/data_layout.h"
#include "rewrite/declared_evidence.h"
#include "rewrite/disputed_shapes.h"
#include "rewrite/expansion.h"
#include "rewrite/pending_sizes.h"
#include "rewrite/rewriter.h"
#include "rewrite/summing_up.h"

namespace onnxfix {

namespace {

bool is_asked_for(const Rule& rule, const RuleSetup& setup) {
  if (!rule.is_on_request() || (rule.wanted && rule.wanted(setup.conversions))) return true;
  if (rule.opt_in == OptIn::no) return false;
  const Target& target = setup.conversions.target();
  const bool target_counts = rule.opt_in == OptIn::by_target || target.is_named;
  return setup.selection.selects(rule.name) || (target_counts && target.needs(rule.name));
}

}  // namespace

class Driver {
 public:
  Driver(Model& model, Analysis& analysis, const RuleSetup& setup)
      : rewriter_(model, analysis, setup),
        declared_(model),
        fix_limit_(1000 + 100 * (model.node_ids() + model.value_ids())) {
    for (const Rule* rule : setup.rules) {
      if (!is_asked_for(*rule, setup)) {
        if (!std::ranges::contains(setup.conversions.extra_rules, rule->name)) continue;
        extra_rules_.insert(rule);
      }
      if (is_enabled(*rule) || !rule->heuristic) phases_[static_cast<size_t>(rule->phase)].rules.push_back(rule);
    }
  }

  std::vector<Finding> run() {
    constexpr int max_restarts = 1000;
    constexpr auto first_phase = static_cast<size_t>(Phase::header);
    int restarts = 0;
    for (size_t phase = first_phase; phase < phases_.size();) {
      const size_t fixes = rewriter_.fix_count_;
      static_cast<Phase>(phase) == Phase::simplification ? simplify() : sweep(static_cast<Phase>(phase));
      if (rewriter_.fix_count_ == fixes) {
        if (static_cast<Phase>(phase) == Phase::nodes) question_supplied_meanings();
        if (static_cast<Phase>(phase) == Phase::annotations) offer_finished_model();
      }
      if (rewriter_.fix_count_ == fixes) {
        ++phase;
        continue;
      }
      // From here on, a declaration changes because the user asks for it, or after it has been heard.
      if (static_cast<Phase>(phase) > Phase::nodes) declared_ = DeclaredEvidence(rewriter_.model);
      // A fix may have made or uncovered work for any phase, and what was open may be so no longer.
      if (++restarts > max_restarts) give_up();
      keep_findings([&](const Finding& finding, const Rule& rule) {
        return finding.fixed || rule.runs_once || objections_.contains(finding.key());
      });
      unreadable_.clear();
      phase = first_phase;
    }
    report_unreadable();
    keep_findings([&](const Finding& finding, const Rule& rule) {
      const bool refuted = rewriter_.selection.refuted.contains(finding.key());
      return finding.fixed || (!refuted && (is_enabled(rule) || finding.is_open_error()));
    });
    explain_unfixed();
    return summed_up(std::move(rewriter_.findings_), rules_to_sum_up());
  }

  std::vector<Finding> run_once(Phase phase) {
    sweep(phase);
    report_unreadable();
    return std::move(rewriter_.findings_);
  }

 private:
  struct PhaseRules {
    std::vector<const Rule*> rules;
    /// Those with an `on_node`, by the op that they apply to.
    std::unordered_map<std::string, std::vector<const Rule*>> by_op;
  };

  /// A place where a rule met something so malformed that it had to stop.
  struct Unreadable {
    const Rule* rule;
    Place place;
    std::string reason;
  };

  bool is_enabled(const Rule& rule) const {
    const Selection& selection = rewriter_.selection;
    // An option that asks for a conversion selects its rules too.
    const bool selected = selection.select.empty() || rule.is_on_request() || selection.selects(rule.name);
    return rule.phase == Phase::diagnosis || (selected && !selection.skips(rule.name));
  }

  /// One simplification uncovers the next, and seldom a defect. So they all run to the end before the driver starts
  /// over.
  void simplify() {
    if (rules_of(Phase::simplification).empty()) return;
    if (rewriter_.keeps_spellings_) {
      PhaseRules& phase = phases_[static_cast<size_t>(Phase::simplification)];
      std::erase_if(phase.rules, [](const Rule* rule) { return rule->wanted != wants_folding; });
      phase.by_op.clear();
    }
    const DataFileContents before = data_file_contents(rewriter_.model);
    for (size_t fixes = SIZE_MAX; std::exchange(fixes, rewriter_.fix_count_) != rewriter_.fix_count_;) {
      sweep(Phase::simplification);
    }
    pack_changed_data_files(rewriter_.model, before);
  }

  /// Most simplifications rest on shapes, so they leave these nodes alone as they do those with an open error.
  void set_disputed_shapes_aside() {
    for (const Value* value : values_of_disputed_shape(rewriter_.model, rewriter_.analysis)) {
      if (value->producer()) rewriter_.open_nodes_.insert(value->producer());
    }
  }

  const std::vector<const Rule*>& rules_of(Phase phase) const { return phases_[static_cast<size_t>(phase)].rules; }

  /// Those of which the user wants to know how much they did, and not each place.
  Strings rules_to_sum_up() const {
    Strings names;
    for (const Rule* rule : rules_of(Phase::simplification)) {
      if (rule->wanted && rule->wanted(rewriter_.conversions)) names.emplace_back(rule->name);
    }
    return names;
  }

  void sweep(Phase phase) {
    Model& model = rewriter_.model;
    PhaseRules& current = phases_[static_cast<size_t>(phase)];
    note_open_errors();
    rewriter_.sizes_.reset();
    show_sizes_for(phase);
    if (phase >= Phase::nodes && std::exchange(analysed_at_, rewriter_.fix_count_) != rewriter_.fix_count_) {
      rewriter_.analysis.refresh(model);
    }
    if (phase == Phase::simplification) set_disputed_shapes_aside();
    for (const Rule* rule : current.rules) {
      if (rule->runs_once && !have_run_.insert(rule).second) continue;
      if (rule->on_model) call(*rule, model, [&] { rule->on_model(model, rewriter_); });
    }
    visit(model.graph(), current);
    for (const Function* function : std::vector(model.functions())) visit(*function->body, current);
    if (!extra_rules_.empty()) {
      keep_findings(
          [&](const Finding& finding, const Rule& rule) { return finding.fixed || !extra_rules_.contains(&rule); });
    }
    rewriter_.debug_.after_sweep();
  }

  void offer_finished_model() {
    Model& model = rewriter_.model;
    const size_t fixes = rewriter_.fix_count_;
    for (const PhaseRules& phase : phases_) {
      for (const Rule* rule : phase.rules) {
        if (rewriter_.fix_count_ != fixes) return;  // It is finished no longer.
        if (rule->on_finished_model) call(*rule, model, [&] { rule->on_finished_model(model, rewriter_); });
      }
    }
  }

  /// The repairs don't get to see the sizes that are about to change, and all later phases do.
  void show_sizes_for(Phase phase) {
    if (phase == Phase::nodes) {
      are_sizes_hidden_ = hide_pending_sizes(rewriter_.model, rewriter_.conversions, rewriter_.analysis);
      if (are_sizes_hidden_) analysed_at_.reset();
    } else if (std::exchange(are_sizes_hidden_, false)) {
      rewriter_.analysis = Analysis();
      analysed_at_.reset();
    }
  }

  void visit(Graph& graph, PhaseRules& current) {
    for (const Rule* rule : current.rules) {
      if (rule->on_graph) call(*rule, graph, [&] { rule->on_graph(graph, rewriter_); });
    }
    const bool analysing = &current >= &phases_[static_cast<size_t>(Phase::nodes)];
    const bool has_node_rules = std::ranges::any_of(current.rules, std::identity{}, &Rule::on_node);
    if (!analysing && !has_node_rules && !graph.may_have_subgraphs()) return;
    for (Node& node : graph.nodes()) {
      if (analysing && analysed_at_ != rewriter_.fix_count_) rewriter_.analysis.refresh(node);
      const size_t revision = node.revision();
      for (const Rule* rule : rules_for(node, current)) {
        if (!rule->handles_references && node.attributes().has_references()) continue;
        call(*rule, node, [&] { rule->on_node(node, rewriter_); });
        // It may be another op now. The next sweep comes back to it.
        if (node.revision() != revision) break;
      }
      if (node.is_erased()) continue;
      for (Graph* subgraph : node.subgraphs()) visit(*subgraph, current);
    }
  }

  static const std::vector<const Rule*>& rules_for(const Node& node, PhaseRules& current) {
    const bool is_call = node.graph().model().find_function(node.op()) != nullptr;
    const auto [entry, is_new] = current.by_op.try_emplace(is_call ? "" : format_as(node.op()));
    if (is_new) {
      std::ranges::copy_if(current.rules, std::back_inserter(entry->second), [&](const Rule* rule) {
        return rule->on_node && (rule->ops.empty() || std::ranges::contains(rule->ops, entry->first));
      });
    }
    return entry->second;
  }

  template <class Subject, class Callback>
  void call(const Rule& rule, const Subject& subject, Callback callback) {
    rewriter_.rule_ = &rule;
    rewriter_.rule_enabled_ = is_enabled(rule);
    try {
      callback();
    } catch (const Invalid& error) {
      // A rule decides before it edits, so it should have noticed this before its fix began.
      if (rewriter_.fixing_) blame(rule, subject, error);
      unreadable_.push_back({&rule, subject, error.what()});
    } catch (const Error&) {
      throw;
    } catch (const InternalError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      blame(rule, subject, error);
    }
    if (rewriter_.fix_count_ > fix_limit_) give_up();
  }

  [[noreturn]] static void blame(const Rule& rule, const Place& place, const std::exception& error) {
    throw InternalError("the rule {0} failed at {1}: {2} (--skip {0} may get around it)", rule.name, place.location,
                        error.what());
  }

  /// A safe fix that supplies a meaning turns into a guess if a declaration contradicts its result. By then it has been
  /// made, so unless guesses are allowed, an error at that declaration keeps the model from being written.
  void question_supplied_meanings() {
    std::vector<Finding>& findings = rewriter_.findings_;
    std::vector<size_t> indices;
    std::vector<const Finding*> fixes;
    for (size_t i = 0; i < findings.size(); ++i) {
      const bool supplies = findings[i].fixed && !findings[i].footprint.supplied.empty();
      if (!supplies || findings[i].safety != Safety::safe || rewriter_.origins_[i].first->phase > Phase::nodes)
        continue;
      indices.push_back(i);
      fixes.push_back(&findings[i]);
    }
    if (fixes.empty()) return;
    for (const auto& [fix, value, reason] : declared_.objections(fixes, rewriter_.model, rewriter_.analysis)) {
      const size_t index = indices[fix];
      findings[index].safety = Safety::unsafe;
      rewriter_.rule_ = rewriter_.origins_[index].first;
      rewriter_.rule_enabled_ = true;
      const Finding objection{.rule = findings[index].rule, .location = location(*value)};
      if (rewriter_.permission(objection) || !objections_.insert(objection.key()).second) continue;
      rewriter_.report(*value, "with the fix at {}, {}", findings[index].location, reason)
          .error()
          .help("the exporter may have meant something else there")
          .guess(1, [](size_t) {});
    }
  }

  /// Where an error has been found anyway, that says more. Anywhere else the user must learn that a rule didn't finish.
  void report_unreadable() {
    note_open_errors();
    const bool has_errors = !rewriter_.open_nodes_.empty();
    std::set<std::string> reported;
    for (const auto& [rule, place, reason] : unreadable_) {
      const bool is_explained = place.node ? rewriter_.has_open_error(*place.node) : has_errors;
      if (is_explained || !reported.insert(place.location).second) continue;
      rewriter_.rule_ = rule;
      // A conversion that wasn't made must not pass for done.
      rewriter_.report(place, "this rule can't read it: {}", reason)
          .severity(rule->wanted ? Severity::error : Severity::warning)
          .help("correct it, or export the model again");
    }
  }

  void note_open_errors() {
    check_deadline();
    rewriter_.open_nodes_.clear();
    rewriter_.downstream_of_errors_.reset();
    for (size_t i = 0; i < rewriter_.findings_.size(); ++i) {
      if (rewriter_.findings_[i].is_open_error()) rewriter_.open_nodes_.insert(rewriter_.origins_[i].second.node);
    }
  }

  template <class Predicate>
  void keep_findings(Predicate keep) {
    auto findings = std::exchange(rewriter_.findings_, {});
    auto origins = std::exchange(rewriter_.origins_, {});
    for (size_t i = 0; i < findings.size(); ++i) {
      if (!keep(findings[i], *origins[i].first)) continue;
      rewriter_.findings_.push_back(std::move(findings[i]));
      rewriter_.origins_.push_back(std::move(origins[i]));
    }
  }

  void explain_unfixed() {
    for (size_t i = 0; i < rewriter_.findings_.size(); ++i) {
      Finding& finding = rewriter_.findings_[i];
      const Rule& rule = *rewriter_.origins_[i].first;
      if (finding.fixed) {
        finding.help.clear();
      } else if (finding.safety != Safety::none && !is_enabled(rule)) {
        finding.help = "--select or --skip has turned its fix off";
      } else if (finding.safety == Safety::unsafe) {
        finding.help += finding.help.empty() ? "" : "; ";
        finding.help += "--unsafe applies the likely fix, and --test-data can confirm it";
      }
    }
  }

  [[noreturn]] void give_up() const {
    const auto last = std::ranges::find_last_if(rewriter_.findings_, &Finding::fixed).begin();
    throw InternalError("the rule {0} never finishes at {1} (--skip {0} gets around it)", last->rule, last->location);
  }

  Rewriter rewriter_;
  DeclaredEvidence declared_;
  size_t fix_limit_;
  /// The keys of the errors that declarations have raised against fixes. Like those fixes, they outlast a round.
  std::set<std::string> objections_;
  std::set<const Rule*> have_run_;
  std::set<const Rule*> extra_rules_;
  /// Of this round.
  std::vector<Unreadable> unreadable_;
  /// The number of fixes at the last complete refresh of the analysis.
  std::optional<size_t> analysed_at_;
  bool are_sizes_hidden_ = false;
  std::array<PhaseRules, static_cast<size_t>(Phase::annotations) + 1> phases_;
};

std::vector<Finding> apply_rules(Model& model, Analysis& analysis, const RuleSetup& setup) {
  check_rule_names(setup.selection, setup.rules);
  return Driver(model, analysis, setup).run();
}

std::vector<Finding> edit_interface(Model& model, const RuleSetup& setup) {
  Analysis analysis;
  return Driver(model, analysis, setup).run_once(Phase::interface);
}

std::optional<Finding> Rewriter::finding_within(const Node& call) {
  const std::unique_ptr<Model> body = expansion(call, analysis);
  if (!body) return std::nullopt;
  std::vector<const Rule*> rules;
  std::ranges::copy_if(setup_.rules, std::back_inserter(rules), [&](const Rule* rule) {
    return (rule->phase == Phase::nodes || rule->needs_types) && !rule->runs_once && !selection.skips(rule->name);
  });
  // Only defects count, and the target's limits. What the user wants converted happens to the whole model.
  RuleSetup trial;
  trial.rules = rules;
  trial.conversions = conversions.with_target_only();
  trial.selection.unsafe = selection.unsafe;
  Analysis of_body;
  for (const Finding& finding : apply_rules(*body, of_body, trial)) {
    if (finding.fixed || finding.is_open_error()) return finding;
  }
  return std::nullopt;
}

void check_rule_names(const Selection& selection, Rules rules) {
  for (const std::string& name : selection.select) find_rule(rules, name);
  for (const std::string& name : selection.skip) find_rule(rules, name);
}

const Rule& find_rule(Rules rules, std::string_view name) {
  Strings names;
  for (const Rule* rule : rules) {
    if (rule->name == name) return *rule;
    names.emplace_back(rule->name);
  }
  throw UsageError("there is no rule '{}'{}", name, did_you_mean(name, names));
}

}  // namespace onnxfix
