#include "rewrite/driver.h"

#include <array>

#include "base/budget.h"
#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

class Driver {
 public:
  Driver(Model& model, Rules rules, const Request& request, Analysis& analysis)
      : rewriter_(model, request, analysis), fix_limit_(1000 + 100 * (model.node_ids() + model.value_ids())) {
    for (const std::string& name : request.select) find_rule(rules, name);
    for (const std::string& name : request.skip) find_rule(rules, name);
    for (const Rule* rule : rules) {
      if (rule->wanted && !rule->wanted(request)) continue;
      if (is_enabled(*rule) || !rule->heuristic) phases_[static_cast<size_t>(rule->phase)].rules.push_back(rule);
    }
  }

  std::vector<Finding> run() {
    constexpr int max_restarts = 1000;
    int restarts = 0;
    for (size_t phase = 0; phase < phases_.size();) {
      const size_t fixes = rewriter_.fix_count_;
      sweep(static_cast<Phase>(phase));
      if (rewriter_.fix_count_ == fixes) {
        ++phase;
        continue;
      }
      // A fix may have made or uncovered work for any phase, and what was open may be so no longer.
      if (++restarts > max_restarts) give_up();
      keep_findings([](const Finding& finding, const Rule&) { return finding.fixed; });
      phase = 0;
    }
    keep_findings([&](const Finding& finding, const Rule& rule) {
      const bool refuted = rewriter_.request.refuted.contains(finding.key());
      return finding.fixed || (!refuted && (is_enabled(rule) || finding.is_open_error()));
    });
    explain_unfixed();
    return std::move(rewriter_.findings_);
  }

 private:
  struct PhaseRules {
    std::vector<const Rule*> rules;
    /// Those with an `on_node`, by the op that they apply to.
    std::unordered_map<std::string, std::vector<const Rule*>> by_op;
  };

  bool is_enabled(const Rule& rule) const {
    const Request& request = rewriter_.request;
    // An option that asks for a conversion selects its rules too.
    const bool selected = request.select.empty() || rule.wanted || std::ranges::contains(request.select, rule.name);
    return rule.phase == Phase::diagnosis || (selected && !std::ranges::contains(request.skip, rule.name));
  }

  void sweep(Phase phase) {
    Model& model = rewriter_.model;
    PhaseRules& current = phases_[static_cast<size_t>(phase)];
    note_open_errors();
    if (phase >= Phase::nodes && std::exchange(analysed_at_, rewriter_.fix_count_) != rewriter_.fix_count_) {
      rewriter_.analysis.refresh(model);
    }
    for (const Rule* rule : current.rules) {
      if (rule->on_model) call(*rule, model, [&] { rule->on_model(model, rewriter_); });
    }
    visit(model.graph(), current);
    for (const Function* function : std::vector(model.functions())) visit(*function->body, current);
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
      // Looking at a malformed node is harmless, and diagnosis will name it. Half a fix is not.
      if (rewriter_.fixing_)
        throw Invalid("{}: the fix for {} failed: {}", Place(subject).location, rule.name, error.what());
    }
    if (rewriter_.fix_count_ > fix_limit_) give_up();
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
    throw LimitExceeded("the rule {} never finishes at {}; please report this, and use --skip {} meanwhile", last->rule,
                        last->location, last->rule);
  }

  Rewriter rewriter_;
  size_t fix_limit_;
  /// The number of fixes at the last complete refresh of the analysis.
  std::optional<size_t> analysed_at_;
  std::array<PhaseRules, static_cast<size_t>(Phase::annotations) + 1> phases_;
};

std::vector<Finding> apply_rules(Model& model, Rules rules, const Request& request, Analysis& analysis) {
  return Driver(model, rules, request, analysis).run();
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
