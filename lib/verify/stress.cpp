#include "verify/stress.h"

#include <map>
#include <ranges>
#include <set>

#include "exec/same_op.h"
#include "ir/cast.h"
#include "schema/op_traits.h"
#include "trial/hard_values.h"
#include "verify/region_form.h"

namespace onnxfix {
namespace {

/// The result's values with the original's wherever those aren't finite, since nothing is promised there.
Datum excusing_non_finite(const Datum& got, const Datum& expected) {
  if (!got.is_tensor() || !expected.is_tensor()) return got;
  const Tensor& ours = got.tensor();
  if (!is_float(ours.type()) || ours.shape() != expected.tensor().shape()) return got;
  std::vector<double> elements = ours.doubles();
  const std::vector<double> wanted = expected.tensor().doubles();
  for (size_t i = 0; i < elements.size(); ++i) {
    // Clip without a bound gives the largest float for an infinity.
    const bool is_saturated = std::isinf(elements[i]) && std::abs(wanted[i]) == std::numeric_limits<float>::max();
    if (!std::isfinite(wanted[i]) || is_saturated) elements[i] = wanted[i];
  }
  return cast(Tensor::of(ours.shape(), elements), ours.type());
}

/// Where a NaN ranks among numbers, and which results of a Fourier transform it reaches, is up to each runtime.
bool leaves_nan_open(const Node* node) { return node->is_any_of({"TopK", "Unique", "DFT", "STFT"}); }

/// So is whether a pool passes a NaN on, as the reduction that may take its place does.
bool turns_pool_into_reduction(const Region& region) {
  const auto reduces = [](const Node* node) { return node->is_any_of({"ReduceMax", "GlobalMaxPool"}); };
  return std::ranges::any_of(region.old_nodes, [](const Node* node) { return node->is("MaxPool"); }) &&
         std::ranges::any_of(region.new_nodes, reduces);
}

bool holds_integers(const Datum& datum) { return datum.is_tensor() && is_integer(datum.tensor().type()); }

/// The attempts on one region. Each leaves a difference in the RegionCheck.
class RegionStress {
 public:
  RegionStress(RegionCheck& check, Isolation& isolation, Isolation::Fit fit)
      : check_(check), region_(check.region), isolation_(isolation), fit_(std::move(fit)) {}

  void try_hard_sizes() {
    for (const int64_t size : dynamic_sizes()) {
      for (const int64_t hard_size : {0, 1}) {
        if (size == hard_size || check_.mismatch) continue;
        const std::string name = fmt::format("a dynamic dim of {}", hard_size);
        if (const auto given = isolation_.resized(region_, fit_, size, hard_size)) attempt(*given, {.name = name});
      }
    }
  }

  void try_hard_values() {
    const std::vector<size_t> operands = data_starts();
    if (operands.empty() || !reads_only_its_starts()) return;
    const bool defines_nan =
        std::ranges::none_of(region_.old_nodes, leaves_nan_open) && !turns_pool_into_reduction(region_);
    // An inlined branch may be a whole decoder with dozens of inputs, which would have to run hundreds of times.
    constexpr size_t most_node_runs = 2000;
    const bool is_large = operands.size() * region_.old_nodes.size() > most_node_runs;
    for (const Hardship& hardship : hardships()) {
      if (hardship.is_not_finite && !defines_nan) continue;
      if (is_large) {
        attempt_hardened(operands, hardship);
        continue;
      }
      // A NaN in one operand must not be hidden by a NaN in another. Other hardships come in all operands at once too.
      for (const size_t operand : operands) attempt_hardened({&operand, 1}, hardship);
      if (operands.size() > 1 && !hardship.is_not_finite) attempt_hardened(operands, hardship);
    }
  }

 private:
  /// The sizes that the dynamic dims have in the fit. Dims of one size change together, since they may have to agree.
  std::set<int64_t> dynamic_sizes() const {
    std::set<int64_t> sizes;
    for (const auto& [value, type] : fit_.inputs.drawn) {
      const Datum& datum = fit_.given.at(value);
      if (!datum.is_tensor() || type.rank() != datum.tensor().rank()) continue;
      for (const auto [dim, size] : std::views::zip(*type.dims, datum.tensor().shape())) {
        if (!dim.size) sizes.insert(size);
      }
    }
    return sizes;
  }

  /// The positions of the starts that the original's side computes with, and that aren't the same in every run.
  std::vector<size_t> data_starts() const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < region_.starts.size(); ++i) {
      const auto steers = [&](const Use& use) {
        const bool is_scale = has_trait(*use.node, Trait::quantized) && use.index > 0;
        return (role_of(use) != Role::data || is_scale) && std::ranges::contains(region_.old_nodes, use.node);
      };
      const ValuePair& start = region_.starts[i];
      const bool is_free = fit_.data[i].is_tensor() && isolation_.varies_freely(*start.result) &&
                           !is_tied_to_other_start(*start.result, check_);
      if (is_free && std::ranges::none_of(start.original->uses(), steers)) positions.push_back(i);
    }
    return positions;
  }

  /// If the result's side reads another value, such as a twin of a start, changing the starts alone would be unfair.
  bool reads_only_its_starts() const {
    return std::ranges::all_of(region_.new_starts, [&](const Value* value) {
      return std::ranges::contains(check_.starts(), value) || !isolation_.varies_freely(*value);
    });
  }

  void attempt_hardened(std::span<const size_t> operands, const Hardship& hardship) {
    if (check_.mismatch) return;
    Bindings given = fit_.given;
    for (const auto [start, datum] : std::views::zip(check_.starts(), fit_.data)) {
      if (!is_tied_to_other_start(*start, check_)) given[start] = datum;
    }
    bool is_harder = false;
    for (const size_t i : operands) {
      const Tensor& ordinary = fit_.data[i].tensor();
      // A value whose type was widened never holds more than the old type could.
      const Tensor hard = hardship.applied_to(region_.starts[i].as_original(ordinary).tensor(), i);
      const Datum& bound = given[region_.starts[i].result] = cast(hard, ordinary.type());
      is_harder = is_harder || bound.tensor() != ordinary;
    }
    if (is_harder) attempt(given, hardship);
  }

  void attempt(const Bindings& given, const Hardship& hardship) {
    const Attributes arguments = isolation_.arguments_for(*region_.graph);
    const auto starts = isolation_.evaluate_starts(check_, given, arguments);
    const auto expected = starts ? check_.run_original(*starts, arguments) : std::nullopt;
    if (!expected) return;
    std::optional<std::string> mismatch;
    try {
      const std::vector<Datum> ends = isolation_.evaluate(check_.ends(), given, arguments);
      mismatch = difference(*starts, ends, *expected, hardship, arguments);
    } catch (const Invalid& error) {
      mismatch = fmt::format("the result fails where the original runs: {}", error.what());
    } catch (const Error&) {
      return;  // A limit says nothing about the rewrite.
    }
    if (mismatch && isolation_.can_occur(given)) check_.mismatch = fmt::format("{} (on {})", *mismatch, hardship.name);
  }

  std::optional<std::string> difference(std::span<const Datum> starts, std::vector<Datum> ends,
                                        std::span<const Datum> expected, const Hardship& hardship,
                                        const Attributes& arguments) {
    Tolerance tolerance = check_.tolerance_for(ends);
    if (!check_.compare_ends(ends, expected, tolerance).mismatch) return std::nullopt;
    for (auto [end, wanted] : std::views::zip(ends, expected)) {
      end = hardship.is_not_finite && holds_integers(wanted) ? wanted : excusing_non_finite(end, wanted);
    }
    // What the original makes of a small change in its inputs, no other formula need do better.
    const int nudges = hardship.is_ill_conditioned ? 4 : 0;
    for (int nudge = 0; nudge < nudges && check_.compare_ends(ends, expected, tolerance).mismatch; ++nudge) {
      std::vector<Datum> near;
      for (const Datum& start : starts) near.push_back(start.is_tensor() ? nudged(start.tensor(), nudge) : start);
      const auto moved = check_.run_original(near, arguments);
      if (!moved) return std::nullopt;
      for (auto [end, wanted, other] : std::views::zip(ends, expected, *moved)) {
        const Comparison shift = compare(other, wanted, {});
        tolerance.absolute = std::max(tolerance.absolute, 8 * shift.max_abs_diff);
        if (shift.mismatch && !(wanted.is_tensor() && is_float(wanted.tensor().type()))) end = wanted;
      }
    }
    return check_.compare_ends(ends, expected, tolerance).mismatch;
  }

  RegionCheck& check_;
  const Region& region_;
  Isolation& isolation_;
  const Isolation::Fit fit_;
};

/// What a region may be sensitive to.
struct Risks {
  bool sizes = false;
  bool values = false;
};

Risks risks_of(const Region& region, const Lineage& lineage, Analysis& analysis) {
  if (region.meaning == Meaning::supplied || region.starts.empty()) return {};
  const auto is_cast = [](const Node* node) { return node->is_any_of({"Cast", "Constant"}); };
  const auto is_same = [](const Node* a, const Node* b) { return same_op(*a, *b); };
  const bool only_retypes = std::ranges::equal(region.old_nodes | std::views::filter(std::not_fn(is_cast)),
                                               region.new_nodes | std::views::filter(std::not_fn(is_cast)), is_same);
  const auto only_moves = [](const Node* node) {
    return node->is("Constant") || has_trait(*node, Trait::moves | Trait::reads_shape);
  };
  const bool computes =
      !std::ranges::all_of(region.old_nodes, only_moves) || !std::ranges::all_of(region.new_nodes, only_moves);
  if (region.meaning != Meaning::converted) return {.sizes = true, .values = computes};

  // Who asks for narrower types gives up the values that those can't hold, and one float type is as good as another.
  const auto keeps_all_values = [&](const ValuePair& pair) {
    const DataType now = analysis.element(lineage.in_edited(*pair.result));
    return !is_known(pair.original_type) || (!is_float(pair.original_type) && holds_all(now, pair.original_type));
  };
  const auto is_retyped = [](const ValuePair& pair) { return is_known(pair.original_type); };
  const bool widens = std::ranges::all_of(region.starts, keeps_all_values) &&
                      std::ranges::all_of(region.ends, keeps_all_values) &&
                      (std::ranges::any_of(region.starts, is_retyped) || std::ranges::any_of(region.ends, is_retyped));
  return {.sizes = !only_retypes, .values = computes && widens};
}

/// How many elements a run has seen go into the region.
int64_t elements_read(const RegionCheck& check, const PairedRun& paired) {
  int64_t count = 0;
  for (const Value* start : check.starts()) {
    const Type* seen = paired.traces.empty() || start->is_stored() ? nullptr : paired.traces.back().type(*start);
    count += element_count(seen ? seen->static_shape().value_or(Shape{}) : Shape{});
  }
  return count;
}

/// The first region of each form is tried, and the largest images come first in a network. So this puts small regions
/// in front, though it doesn't prefer a tiny one, which would show less.
std::vector<RegionCheck*> cheap_ones_first(PairedRun& paired) {
  constexpr int64_t small_enough = 1 << 14;
  std::multimap<int64_t, RegionCheck*> by_size;
  for (RegionCheck& check : paired.checks)
    by_size.emplace(std::max(elements_read(check, paired), small_enough), &check);
  return {std::from_range, by_size | std::views::values};
}

}  // namespace

StageResult stress_regions(const Subject& subject, PairedRun& paired, Isolation& isolation, Analysis& analysis) {
  std::set<std::string> forms_tried;
  for (RegionCheck* next : cheap_ones_first(paired)) {
    RegionCheck& check = *next;
    const Risks risks = risks_of(check.region, subject.lineage, analysis);
    if (!risks.sizes && !risks.values) continue;
    const std::string form = form_of(check.region, subject.lineage, analysis);
    std::optional<Isolation::Fit> fit = forms_tried.contains(form) ? std::nullopt : isolation.find_fit(check);
    if (!fit) continue;
    forms_tried.insert(form);
    RegionStress stress(check, isolation, *std::move(fit));
    if (risks.sizes) stress.try_hard_sizes();
    if (risks.values) stress.try_hard_values();
    if (check.mismatch) return objection_to(check.region, Verdict::differs, *check.mismatch);
  }
  return std::nullopt;
}

}  // namespace onnxfix
