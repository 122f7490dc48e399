#include "trial/reference_runs.h"

#include <ranges>
#include <set>

#include "exec/executor.h"
#include "ir/walk.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

/// Without the user's large float inputs, so that the made-up runs vary them. Switches, rates and ids stay.
InputOptions with_signals_left_open(InputOptions options) {
  constexpr int64_t largest_setting = 8;
  std::erase_if(options.given, [](const auto& given) {
    const Datum& datum = given.second;
    return datum.is_tensor() && is_float(datum.tensor().type()) && datum.tensor().size() > largest_setting;
  });
  return options;
}

void note_output_sizes(std::vector<ReferenceRun>& runs) {
  // The user's data may be of another size than anything that is made up.
  const auto kind_of = [](const ReferenceRun& run) { return std::pair(run.test_data.has_value(), run.loudness); };
  std::map<std::pair<bool, Loudness>, std::vector<double>> by_kind;
  for (const ReferenceRun& run : runs) {
    std::vector<double>& sizes = by_kind[kind_of(run)];
    sizes.resize(run.outputs.size());
    for (auto [size, output] : std::views::zip(sizes, run.outputs)) size = std::max(size, largest_float_in(output));
  }
  for (ReferenceRun& run : runs) run.output_sizes = by_kind[kind_of(run)];
}

/// The ends of float32's range don't count, since masks are made of them.
bool is_absurdly_large(const Datum& output) {
  const double largest = largest_float_in(output);
  return largest > 1e9 && largest < 1e38;
}

/// Ends a run that is only for the sizes of its values.
struct SeenEnough : std::exception {};

class ReferenceRunner {
 public:
  ReferenceRunner(const Model& model, Analysis& analysis, const TrialOptions& options, const RunWatcher* watcher)
      : model_(model), analysis_(analysis), options_(options), watcher_(watcher) {}

  ReferenceRuns run_all() && {
    run_users_data();
    if (const std::optional<Sizing> sizing = run_ordinary()) {
      run_other_branches(*sizing);
      result_.is_cheap ? run_many_styles(*sizing) : run_loud_and_quiet(*sizing);
    }
    note_output_sizes(result_.runs);
    return std::move(result_);
  }

 private:
  void run_users_data() {
    for (const TrialOptions& set : options_.for_each_test_set()) {
      const InputOptions given = set.inputs_with_test_data();
      if (given.given.empty()) continue;
      ReferenceRun run{.inputs = make_plausible_inputs(model_.graph(), analysis_, given, {}),
                       .test_data = set.test_data.value_or(TestData{})};
      const std::string unnamed = set.test_data ? "the test data" : "the given inputs";
      run.inputs.description = run.test_data->name.empty() ? unnamed : run.test_data->name;
      const std::string name = run.inputs.description;
      if (execute(std::move(run))) continue;
      result_.failure_on_users_data = fmt::format("the model fails on {}: {}", name, result_.failure);
    }
  }

  /// Returns the first sizing at which the model runs.
  std::optional<Sizing> run_ordinary() {
    constexpr int64_t most_cheap_work = 1'000'000;
    for (const Sizing& sizing : plausible_sizings(model_.graph(), analysis_)) {
      if (is_hopeless_) break;
      if (!run_without_explosion(sizing)) continue;
      result_.is_cheap = work_ <= most_cheap_work && seeds_for(model_) > 1;
      // Some models, such as those for speech, do more work the larger their inputs' numbers are.
      if (!result_.is_cheap) most_work_for_ranges_ = 2 * work_;
      return sizing;
    }
    return std::nullopt;
  }

  /// Beside an output of 1e20, any error looks small. The guessed ranges were probably far too bold then, unless
  /// narrower ones give the same.
  bool run_without_explosion(const Sizing& sizing) {
    rejects_explosions_ = true;
    bool has_run = run({sizing}, true);
    if (std::exchange(has_exploded_, false)) {
      gain_ = 0.1;
      has_run = run({sizing}, true);
    }
    rejects_explosions_ = false;
    if (has_run || gain_ == 1) return has_run;
    gain_ = 1;
    has_exploded_ = false;
    outcomes_.clear();
    return run({sizing}, true);
  }

  /// A cache that isn't empty also turns on switches such as use_cache_branch. A model without one gets zeros for the
  /// integers that it compares with keys.
  void run_other_branches(Sizing sizing) {
    if (!has_untaken_branch()) return;
    Sizing with_cache = sizing;
    with_cache.past = sizing.past == 0 ? sizing.extent : 0;
    run({with_cache}, true);
    sizing.tame_integer = 0;
    if (has_untaken_branch()) run({sizing}, true);
  }

  bool has_untaken_branch() const {
    return std::ranges::any_of(graphs_within(model_.graph()), [&](const Graph* graph) {
      const Node* owner = graph->owner();
      const bool computes =
          std::ranges::any_of(graph->nodes(), [](const Node& node) { return has_trait(node, Trait::contracts); });
      return owner && owner->is("If") && computes && !entered_.contains(graph);
    });
  }

  void run_loud_and_quiet(const Sizing& sizing) {
    run({sizing, Loudness::loud}, false);
    run({sizing, Loudness::quiet}, false);
  }

  void run_many_styles(const Sizing& sizing) {
    constexpr int64_t enough_elements = 1024;
    constexpr uint64_t most_draws = 8;
    Sizing batched = sizing;
    batched.batch = 8;
    if (!run({batched, Loudness::ordinary, Texture::noise, 1}, true)) batched = sizing;
    for (uint64_t draw = 2; draw <= most_draws && elements_compared() < enough_elements; ++draw) {
      run({batched, Loudness::ordinary, Texture::noise, draw}, true);
    }
    run({batched, Loudness::quiet, Texture::noise}, true);
    run({batched, Loudness::loud, Texture::noise}, false);
    run({sizing, Loudness::loud, Texture::constant}, false);
    for (const Sizing& longer : longer_sizings(model_.graph(), analysis_, sizing)) {
      if (run({longer}, false)) break;
    }
  }

  int64_t elements_compared() const {
    int64_t count = 0;
    for (const ReferenceRun& run : result_.runs) count += run.inputs.element_count();
    return count;
  }

  /// Says whether the model runs on such inputs.
  bool run(InputStyle style, bool is_compared) {
    style.gain = gain_;
    if (!is_compared && !watcher_) return true;
    ReferenceRun run{.loudness = style.loudness, .is_compared = is_compared};
    try {
      run.inputs = make_plausible_inputs(model_.graph(), analysis_, with_signals_left_open(options_.inputs), style);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      result_.failure = error.what();
      return false;
    }
    // A model that takes only ids, say, gets the same ones at every loudness.
    const auto is_same = [&](const auto& tried) { return are_same(tried.first, run.inputs.feed); };
    if (const auto tried = std::ranges::find_if(outcomes_, is_same); tried != outcomes_.end()) return tried->second;
    Feed feed = run.inputs.feed;
    return outcomes_.emplace_back(std::move(feed), execute(std::move(run))).second;
  }

  static bool are_same(const Feed& a, const Feed& b) {
    return std::ranges::equal(a | std::views::values, b | std::views::values,
                              [](const Datum& x, const Datum& y) { return !compare(x, y, {}).mismatch; });
  }

  bool execute(ReferenceRun run) {
    // Calling a kernel takes about as long as computing this many elements.
    constexpr int64_t work_of_call = 500;
    work_ = 0;
    Executor executor;
    if (watcher_) executor.on_value = watcher_->on_value;
    executor.adjust_outputs = [&](const Node& node, std::span<const Datum> inputs, std::span<Datum> outputs) {
      work_ += work_of_call + (!outputs.empty() && outputs.front().is_tensor() ? outputs.front().tensor().size() : 0);
      if (!run.is_compared && work_ > most_work_for_ranges_) throw SeenEnough();
      // The executor runs some ops through the standard's function bodies, which are not the model's own nodes.
      if (&node.graph().model() != &model_) return;
      entered_.insert(&node.graph());
      if (run.is_compared) run.decisions.record(node, inputs, outputs);
    };
    try {
      run.outputs = executor.run(model_.graph(), run.inputs.feed);
      has_exploded_ = rejects_explosions_ && std::ranges::any_of(run.outputs, is_absurdly_large);
      require(!has_exploded_, "its outputs are absurdly large");
    } catch (const SeenEnough&) {
      run.outputs.clear();
    } catch (const Error& error) {
      result_.failure = error.what();
      is_hopeless_ = !dynamic_cast<const Invalid*>(&error);  // Other sizes won't help against an unknown op or a limit.
      if (watcher_) watcher_->on_end(nullptr);
      return false;
    }
    if (watcher_) watcher_->on_end(&run);
    if (run.is_compared) result_.runs.push_back(std::move(run));
    return true;
  }

  const Model& model_;
  Analysis& analysis_;
  const TrialOptions& options_;
  const RunWatcher* watcher_;

  ReferenceRuns result_;
  /// The made-up inputs so far, and whether the model ran on each.
  std::vector<std::pair<Feed, bool>> outcomes_;
  std::set<const Graph*> entered_;
  /// Of the last run.
  int64_t work_ = 0;
  int64_t most_work_for_ranges_ = std::numeric_limits<int64_t>::max();
  double gain_ = 1;
  bool rejects_explosions_ = false;
  bool has_exploded_ = false;
  bool is_hopeless_ = false;
};

}  // namespace

ReferenceRuns make_reference_runs(const Model& model, Analysis& analysis, const TrialOptions& options,
                                  const RunWatcher* watcher) {
  return ReferenceRunner(model, analysis, options, watcher).run_all();
}

}  // namespace onnxfix
