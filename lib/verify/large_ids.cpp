#include "verify/large_ids.h"

#include <ranges>

#include "ir/cast.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

bool narrows(const PairedRun& paired, DataType wide) {
  return std::ranges::any_of(paired.checks, [&](const RegionCheck& check) {
    return std::ranges::contains(check.region.ends, wide, &ValuePair::original_type);
  });
}

/// Each region rounds within its tolerance, so only the outputs show that an integer came out as another.
StageResult compare_integer_outputs(const Subject& subject, const PairedRun& paired, const Feed& feed,
                                    std::span<const Datum> outputs) {
  const auto expected = paired.run_original(feed);
  if (!expected) return std::nullopt;
  for (const auto [got, wanted, value] :
       std::views::zip(outputs, *expected, subject.lineage.original.graph().outputs())) {
    if (!got.is_tensor() || !wanted.is_tensor() || !is_integer(wanted.tensor().type())) continue;
    if (const auto mismatch = compare(cast(got.tensor(), wanted.tensor().type()), wanted, {}).mismatch) {
      return paired.objection_to_whole(fmt::format("the output '{}' differs: {}", value->name, *mismatch));
    }
  }
  return std::nullopt;
}

}  // namespace

StageResult run_large_ids(const Subject& subject, PairedRun& paired, FreedAxes& freed) {
  const Graph& graph = subject.lineage.edited.graph();
  const bool narrows_ids = narrows(paired, DataType::int64);
  const bool narrows_doubles = narrows(paired, DataType::float64);
  const bool takes_integers = std::ranges::any_of(
      required_inputs(graph), [&](const Value* input) { return is_integer(subject.analysis.element(*input)); });
  if (!paired.working_sizing || !takes_integers || (!narrows_ids && !narrows_doubles)) return std::nullopt;

  // The largest vocabularies have 2^18 words. Integers that stay int64 may well be timestamps.
  Sizing sizing = *paired.working_sizing;
  sizing.id_limit = int64_t{1} << (narrows_ids ? 18 : 31);
  TestInputs inputs = make_test_inputs(graph, freed.analysis_at_old_sizes(), sizing, freed.options_at_old_sizes());
  inputs.description = fmt::format("integers up to {}", *sizing.id_limit);
  fit_to_both_models(inputs.feed, subject.lineage);

  PairedRun::Outcome outcome = paired.run(inputs);
  if (outcome.objection || outcome.failure != PairedRun::Failure::none || !narrows_doubles) return outcome.objection;
  StageResult objection = compare_integer_outputs(subject, paired, inputs.feed, outcome.outputs);
  if (objection) objection->reason += fmt::format(" (at {})", inputs.description);
  return objection;
}

}  // namespace onnxfix
