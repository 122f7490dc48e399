#include "pipeline/runtime_stage.h"

#include <fmt/ranges.h>

#include <ranges>

#include "ir/clone.h"
#include "runtime/header_search.h"
#include "runtime/runtime_trials.h"
#include "target/target_file.h"
#include "trial/trials.h"

namespace onnxfix {
namespace {

using Depth = RuntimeTrials::Depth;

bool is_of_runtime(const Finding& finding) { return finding.rule.starts_with("runtime-"); }

/// An attempt with an error of another kind never got to ask the runtime.
bool has_other_errors(const Attempt& attempt) {
  return std::ranges::any_of(attempt.findings,
                             [](const Finding& one) { return one.is_open_error() && !is_of_runtime(one); });
}

class MeasureSearch {
 public:
  MeasureSearch(const Model& model, const RuleSetup& setup, const TrialOptions& options, RuntimeTrials& runtime)
      : model_(model), setup_(setup), trials_(options), runtime_(runtime) {
    trials_.runtime = &runtime;
    setup_.trials = &trials_;
    setup_.conversions.asks_runtime = true;
    for (const Rule* rule : setup.rules) rule_names_.emplace_back(rule->name);
  }

  Attempt run() && {
    best_.emplace(attempt(setup_.conversions, Depth::whole));
    if (!best_->has_open_errors() || (has_other_errors(*best_) && runtime_.runtime.nearest_target().empty()))
      return *std::move(best_);
    if (take_nearest_target() || has_other_errors(*best_)) return *std::move(best_);
    // A runtime that fails even on an Add would fail on every piece.
    const std::optional<HeaderCure> header = find_header_cure(*best_->model, runtime_.examiner);
    if (!header) return *std::move(best_);

    const bool is_cured = fit_header(*header) || tidy() || unroll_loops() || connect_ports() || widen_floats() ||
                          simplify() || change_opset();
    if (!is_cured && has_searched_) suggest_fixed_sizes();
    return *std::move(best_);
  }

 private:
  Attempt attempt(const Conversions& conversions, Depth depth) {
    RuleSetup setup = setup_;
    setup.conversions = conversions;
    runtime_.start_attempt(depth);
    return {clone(model_), setup};
  }

  /// Says whether the result works. A change that is refused is forgotten, and any other stays for the later measures.
  bool try_with(const std::function<void(Conversions&)>& change, Depth depth = Depth::context) {
    Conversions changed = setup_.conversions;
    change(changed);
    Attempt next = attempt(changed, depth);
    if (has_other_errors(next)) return false;
    setup_.conversions = changed;
    const auto errors_of = [](const Attempt& one) {
      return std::ranges::count_if(one.findings, &Finding::is_open_error);
    };
    if (!has_searched_ || errors_of(next) < errors_of(*best_)) best_.emplace(std::move(next));
    has_searched_ = has_searched_ || depth == Depth::context;
    return !best_->has_open_errors();
  }

  bool take_nearest_target() {
    const std::string& nearest = runtime_.runtime.nearest_target();
    if (nearest.empty() || setup_.conversions.target().is_named) return false;
    return try_with([&](Conversions& c) { c.name_target(load_target(nearest, rule_names_)); }, Depth::whole);
  }

  bool fit_header(const HeaderCure& cure) {
    const auto change_header = [&](Conversions& c) {
      if (cure.drops_unused_imports) c.extra_rules.emplace_back("idle-import");
      if (cure.embeds_data && c.storage == Storage::as_it_is) c.storage = Storage::embedded;
      if (!c.opset) c.opset = cure.opset;
      if (!c.ir_version) c.ir_version = cure.ir_version;
    };
    return try_with(change_header, Depth::forms);
  }

  bool tidy() {
    return try_with([&](Conversions& c) {
      c.folds = true;
      c.extra_rules.append_range(load_target("portable", rule_names_).rules);
      c.extra_rules.insert(c.extra_rules.end(), {"idle-import", "unnamed-dim"});
    });
  }

  bool unroll_loops() {
    const bool is_blocked_by_loop = runtime_.blocking_ops.contains("Loop") || runtime_.blocking_ops.contains("Scan");
    return is_blocked_by_loop && try_with([](Conversions& c) { c.extra_rules.emplace_back("unrolled-loop"); });
  }

  bool connect_ports() {
    return try_with([](Conversions& c) { c.extra_rules.emplace_back("disconnected-port"); });
  }

  bool widen_floats() {
    Analysis& analysis = best_->analysis;
    const auto is_narrow = [&](const Node* node) {
      return node->output() && is_narrow_float(analysis.element(*node->output()));
    };
    if (setup_.conversions.precision || std::ranges::none_of(nodes_within(best_->model->graph()), is_narrow))
      return false;
    return try_with([](Conversions& c) { c.precision = DataType::float32; });
  }

  bool simplify() {
    return !setup_.conversions.simplify && try_with([](Conversions& c) { c.simplify = true; });
  }

  /// Importers often know an op at some opsets only. These are the ones that exporters have favoured.
  bool change_opset() {
    if (was_opset_given_) return false;
    const Conversions before = setup_.conversions;
    for (const int64_t opset : {13, 17, 11, 20}) {
      if (opset == model_.opset() || opset > before.opset.value_or(opset)) continue;
      if (try_with([&](Conversions& c) { c.opset = opset; })) return true;
      setup_.conversions = before;
    }
    return false;
  }

  /// Fixed sizes take something away from the model, so the user must ask for them.
  void suggest_fixed_sizes() {
    Conversions fixed = setup_.conversions;
    Strings options;
    const std::vector<Sample> samples = samples_of(*best_->model, trials_.options().inputs_with_test_data(), 1);
    for (const Value* input : required_inputs(best_->model->graph())) {
      const Datum& fed = samples.front().inputs.feed.at(input->name);
      if (!fed.is_tensor() || best_->analysis.type(*input).static_shape()) continue;
      fixed.set_shapes[input->name] = *type_of(fed).dims;
      options.push_back(fmt::format("--set-shape {}={}", input->name, fmt::join(fed.tensor().shape(), ",")));
    }
    if (options.empty() || attempt(fixed, Depth::context).has_open_errors()) return;
    for (Finding& finding : best_->findings) {
      if (!finding.is_open_error()) continue;
      finding.help = fmt::format("it works there at fixed sizes, such as {}", fmt::join(options, " "));
    }
  }

  const Model& model_;
  /// With the measures so far.
  RuleSetup setup_;
  const bool was_opset_given_ = setup_.conversions.opset.has_value();
  Trials trials_;
  RuntimeTrials& runtime_;
  Strings rule_names_;
  std::optional<Attempt> best_;
  bool has_searched_ = false;
};

}  // namespace

RuntimeStage::RuntimeStage(const Job& job) : job_(job) {
  if (!job.runtime.is_given()) return;
  if (!job.verify) throw UsageError("--no-verify runs nothing, so no runtime can be asked");
  trials_ = std::make_unique<RuntimeTrials>(job.runtime);
}

RuntimeStage::~RuntimeStage() = default;

Attempt RuntimeStage::apply(std::unique_ptr<Model> model, const RuleSetup& setup, const TrialOptions& options) {
  if (!trials_) return {std::move(model), setup};
  return MeasureSearch(*model, setup, options, *trials_).run();
}

std::optional<std::string> RuntimeStage::evidence(const Attempt& attempt) const {
  if (attempt.has_open_errors()) return std::nullopt;
  if (!trials_) {
    const Target& target = job_.conversions.target();
    if (!target.is_named) return std::nullopt;
    return fmt::format("only the table for {} was consulted; --runtime runs the model there", target.name);
  }
  return trials_->success;
}

}  // namespace onnxfix
