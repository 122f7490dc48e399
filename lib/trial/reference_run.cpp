#include "trial/reference_run.h"

#include <cmath>
#include <ranges>

#include "exec/executor.h"
#include "ir/magnitude.h"
#include "trial/compare.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

void compare_every_output(const ReferenceRun& reference, const Graph& exact, RoundedRun& run) {
  for (const auto [got, wanted, size, value] :
       std::views::zip(run.outputs, reference.outputs, reference.output_sizes, exact.outputs())) {
    // This lets only finite errors of floats pass. Labels, keys and shapes must be the same.
    const Comparison comparison = compare(got, wanted, {.absolute = INFINITY});
    run.max_abs_diff = std::max(run.max_abs_diff, comparison.max_abs_diff);
    if (comparison.mismatch) {
      run.deviation.keep_worse(
          {INFINITY, value, fmt::format("the output '{}' differs: {}", value->name, *comparison.mismatch)});
    } else if (comparison.max_abs_diff > 0) {
      // Below the normal numbers of float32, an output is 0 for all purposes.
      const double share = comparison.max_abs_diff / std::max<double>(size, std::numeric_limits<float>::min());
      run.deviation.keep_worse(
          {share, value, fmt::format("the output '{}' is off by {:.2g}% of its size", value->name, 100 * share)});
    }
  }
}

}  // namespace

double half_tolerance(const Model& model) {
  // 2% is 20 times the precision of float16. A model that draws random numbers, as speech synthesis does, gets more,
  // since any two of its own runs differ by far more.
  return has_random_ops(model) ? 0.05 : 0.02;
}

RoundedRun run_rounded(const ReferenceRun& reference, const Graph& exact, const Graph& rounded, Executor& executor,
                       const Counterpart& counterpart) {
  ImposedDecisions decisions(reference.decisions, counterpart);
  const auto own_adjustment = executor.adjust_outputs;
  executor.adjust_outputs = [&](const Node& node, std::span<const Datum> inputs, std::span<Datum> outputs) {
    if (own_adjustment) own_adjustment(node, inputs, outputs);
    decisions.impose(node, inputs, outputs);
  };
  RoundedRun run;
  try {
    run.outputs = executor.run(rounded, reference.inputs.feed);
  } catch (const LimitExceeded&) {
    throw;
  } catch (const Error& error) {
    run.deviation = {INFINITY, nullptr, fmt::format("the result fails where the original runs: {}", error.what())};
  }
  executor.adjust_outputs = own_adjustment;
  run.flips = decisions.flips;
  run.deviation.keep_worse(decisions.deviation);
  compare_every_output(reference, exact, run);
  return run;
}

double largest_float_in(const Datum& datum) {
  if (datum.is_map()) return largest_float_in(datum.map().values);
  if (datum.is_tensor()) return is_float(datum.tensor().type()) ? largest_magnitude(datum.tensor()) : 0;
  double largest = 0;
  if (!datum.is_sequence()) return largest;
  for (const Datum& item : datum.sequence().items) largest = std::max(largest, largest_float_in(item));
  return largest;
}

}  // namespace onnxfix
