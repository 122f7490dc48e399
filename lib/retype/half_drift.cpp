#include "retype/half_drift.h"

#include <cmath>

#include "retype/float_sources.h"
#include "retype/half_payoff.h"
#include "retype/simulated_half.h"

namespace onnxfix {
namespace {

/// Real inputs can be a few times worse than made-up ones, so the aims lie well within the tolerance.
constexpr double aim_for_arithmetic = 0.005;
constexpr double aim_for_weights = 0.0075;

constexpr const char* drift_reason = "errors that grow towards the outputs";

class DriftLimiter {
 public:
  DriftLimiter(Rewriter& rewriter, const ReferenceRuns& reference, std::span<const Sketches> sketches,
               HalfChoice& choice)
      : model_(rewriter.model),
        analysis_(rewriter.analysis),
        reference_(reference),
        sketches_(sketches),
        choice_(choice),
        drift_(simulate()) {}

  void limit_arithmetic() {
    // Each round costs a run of the model, so the last one gives up all that is left.
    for (int rounds_left = reference_.is_cheap ? 8 : 3; share() > aim_for_arithmetic; --rounds_left) {
      const bool has_kept = rounds_left > 1 && drift_.deviation.value ? keep_some_arithmetic() : keep_all_arithmetic();
      if (!has_kept) return;
      keep_what_saves_nothing(analysis_, choice_);
      drift_ = simulate();
    }
  }

  /// A tenth of the weights is a fair price for a better result, since the file still nearly halves. In a large model,
  /// more of them stay only if the result would otherwise be refused.
  void limit_weights() {
    int64_t all = 0;
    for (const Value* weight : choice_.weights) all += size_of(weight);
    double aim = aim_for_weights;
    for (const int64_t most_elements : {all / 10, all / 4, all / 2, all}) {
      if (share() <= aim) return;
      if (keep_most_harmful_weights(most_elements)) drift_ = simulate();
      if (!reference_.is_cheap) aim = 0.9 * half_tolerance(model_);
    }
    if (share() <= aim) return;
    keep_all_arithmetic();
    choice_.keep_weights(drift_reason, [](const Value*) { return true; });
  }

 private:
  Drift simulate() const {
    return choice_.empty() ? Drift{{}, Sketches(model_)} : simulate_half(model_, choice_, reference_.runs, sketches_);
  }
  double share() const { return drift_.deviation.share; }
  int64_t size_of(const Value* weight) const { return element_count(analysis_.facts(*weight).constant->shape()); }

  bool keep(const Upstream& part, const std::string& reason = drift_reason) {
    return choice_.keep_nodes(reason, std::bind_front(&Upstream::has_node, &part));
  }
  bool keep_all_arithmetic() {
    return choice_.keep_nodes(drift_reason, [](const Node*) { return true; });
  }

  /// Tries the smallest sacrifice first, and says whether there was any to make.
  bool keep_some_arithmetic() {
    const Value* start = origin();
    const Upstream before_place({drift_.deviation.value}, analysis_);
    if (reference_.is_cheap && keep_cancelling_values(start)) return true;
    if (keep_all_but_products(before_place)) return true;

    // Another run isn't worth it for the last few layers of a large model.
    const Upstream before_origin({start}, analysis_);
    const auto count = std::ranges::count_if(choice_.nodes, std::bind_front(&Upstream::has_node, &before_origin));
    const bool leaves_enough = reference_.is_cheap || 2 * count <= std::ssize(choice_.nodes);
    return (leaves_enough && keep(before_origin)) || keep(before_place);
  }

  /// Walks back from the place that deviates, as long as the operand with the largest error has so much of it that
  /// the rest would be within the aim. Independent errors add up as squares.
  const Value* origin() const {
    const Value* value = drift_.deviation.value;
    const double allowed = aim_for_arithmetic / share();
    const double enough = std::min(0.9, std::sqrt(1 - allowed * allowed)) * drift_.error(value);
    std::unordered_set<const Value*> passed;
    while (enough > 0 && passed.insert(value).second) {
      const std::vector<const Value*> sources = float_sources(*value, analysis_);
      const auto worst = std::ranges::max_element(sources, {}, std::bind_front(&Drift::error, &drift_));
      if (worst == sources.end() || drift_.error(*worst) < enough) break;
      value = *worst;
    }
    return value;
  }

  /// In (x + 1000) - 1000, only the nodes that hold the large values need more digits.
  bool keep_cancelling_values(const Value* result) {
    constexpr double much_larger = 8;
    const double threshold = much_larger * drift_.exact->largest(result);
    const Upstream large({result}, analysis_,
                         [&](const Value& value) { return drift_.exact->largest(&value) > threshold; });
    return large.values.size() > 1 && keep(large, "large values that cancel");
  }

  /// Matrix products and convolutions are nearly all of the work, but add only a part of the error.
  bool keep_all_but_products(const Upstream& part) {
    return choice_.keep_nodes(drift_reason, [&](const Node* node) {
      return part.has_node(node) && !has_trait(*node, Trait::contracts | Trait::moves);
    });
  }

  /// Each weight adds about the same relative error, whatever its size. That counts most where the error is still
  /// small, since from there it grows the most. So small and early weights are the first to stay.
  bool keep_most_harmful_weights(int64_t most_elements) {
    std::vector<const Value*> suspects(std::from_range, choice_.weights);
    if (const Value* place = drift_.deviation.value) {
      const Upstream before({place}, analysis_);
      std::erase_if(suspects, [&](const Value* weight) { return !before.has_value(weight); });
    }
    std::ranges::stable_sort(suspects, {}, [&](const Value* weight) {
      const double error =
          std::max(drift_.error(weight->uses().front().node->output()), epsilon(DataType::float16) / 4);
      return static_cast<double>(size_of(weight)) * error * error;
    });
    std::unordered_set<const Value*> staying;
    for (const Value* weight : suspects) {
      if (size_of(weight) > most_elements) continue;
      most_elements -= size_of(weight);
      staying.insert(weight);
    }
    return choice_.keep_weights(drift_reason, [&](const Value* weight) { return staying.contains(weight); });
  }

  const Model& model_;
  Analysis& analysis_;
  const ReferenceRuns& reference_;
  std::span<const Sketches> sketches_;
  HalfChoice& choice_;
  /// Of the choice as it stands.
  Drift drift_;
};

}  // namespace

void limit_drift(Rewriter& rewriter, const ReferenceRuns& reference, std::span<const Sketches> sketches,
                 HalfChoice& choice) {
  DriftLimiter limiter(rewriter, reference, sketches, choice);
  limiter.limit_arithmetic();
  limiter.limit_weights();
}

}  // namespace onnxfix
