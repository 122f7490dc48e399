#include "verify/freed_axes.h"

#include <ranges>
#include <set>

#include "analysis/dim_names.h"
#include "exec/executor.h"
#include "exec/layout.h"
#include "ir/walk.h"
#include "trial/input_hints.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

constexpr int64_t samples_in_batch = 3;

/// Compares an output for the batch with that for one sample. It has grown on the axis that holds the samples.
Comparison compare_sample(const Datum& batch, const Datum& single, int64_t index, const Tolerance& tolerance) {
  if (batch.is_sequence() && single.is_sequence()) {
    const auto& all = batch.sequence().items;
    const auto& own = single.sequence().items;
    const bool item_per_sample = all.size() == own.size() * samples_in_batch;
    if (!item_per_sample && all.size() != own.size()) return compare(batch, single, tolerance);
    for (size_t i = 0; i < own.size(); ++i) {
      Comparison item = item_per_sample ? compare(all[static_cast<size_t>(index) * own.size() + i], own[i], tolerance)
                                        : compare_sample(all[i], own[i], index, tolerance);
      if (item.mismatch) return item;
    }
    return {};
  }
  const int64_t rank =
      batch.is_tensor() && single.is_tensor() ? std::min(batch.tensor().rank(), single.tensor().rank()) : 0;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t size = single.tensor().dim(axis);
    if (size == 0 || batch.tensor().dim(axis) != size * samples_in_batch) continue;
    return compare(slice(batch.tensor(), axis, index * size, (index + 1) * size), single, tolerance);
  }
  return compare(batch, single, tolerance);
}

}  // namespace

FreedAxes::FreedAxes(const Subject& subject)
    : subject_(subject), lineage_(subject.lineage), inputs_(subject.options.inputs) {
  inputs_.sizes = known_size_inputs(lineage_.original);
  const std::span<const Finding> findings = subject.findings;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!findings[i].fixed) continue;
    axes_.append_range(findings[i].footprint.freed);
    if (!findings[i].footprint.freed.empty()) findings_.push_back(i);
    original_is_reference_ = original_is_reference_ && findings[i].meaning == Meaning::preserved;
  }
  for (const FreedAxis& freed : axes_) {
    inputs_.dims.erase(freed.symbol);
    inputs_.given.erase(freed.input);
  }
  if (empty()) return;
  assume_sizes(at_old_sizes_, "", 0);
  at_old_sizes_.refresh(lineage_.edited);
}

/// If the axis is called "past + seq", and those are freed too.
std::optional<Size> FreedAxes::formula_of(const FreedAxis& freed) const {
  const auto is_freed = [&](const std::string& name) { return std::ranges::contains(axes_, name, &FreedAxis::symbol); };
  const std::optional<Size> formula = parse_size(freed.symbol);
  return formula && !formula->variable_name() && std::ranges::all_of(formula->variables(), is_freed) ? formula
                                                                                                     : std::nullopt;
}

/// The axes of this name get the size, and the other freed ones their old size.
int64_t FreedAxes::size_with(const FreedAxis& freed, const std::string& symbol, int64_t size) const {
  const auto size_of = [&](const std::string& name) {
    return name == symbol ? size : std::ranges::find(axes_, name, &FreedAxis::symbol)->size;
  };
  const std::optional<Size> formula = formula_of(freed);
  return formula ? *formula->substituted(size_of).number() : size_of(freed.symbol);
}

void FreedAxes::assume_sizes(Analysis& analysis, const std::string& symbol, int64_t size) const {
  for (const Value* input : required_inputs(lineage_.edited.graph())) {
    Type type = analysis.type(*input);
    for (const FreedAxis& freed : axes_) {
      const Dim dim = size_with(freed, symbol, size);
      if (freed.input == input->name) type.dims.value().at(freed.axis) = dim;
      // Another input may have had a dim of that name all along.
      if (type.dims) std::ranges::replace(*type.dims, Dim::named(freed.symbol), dim);
    }
    analysis.assume(*input, {type});
  }
}

Feed FreedAxes::sample(const Feed& batch, const std::string& symbol, int64_t index) const {
  Feed feed = batch;
  for (const FreedAxis& freed : axes_) {
    if (freed.symbol != symbol) continue;
    Datum& datum = feed.at(freed.input);
    const auto axis = static_cast<int64_t>(freed.axis);
    datum = slice(datum.tensor(), axis, index * freed.size, (index + 1) * freed.size);
  }
  return feed;
}

std::vector<Datum> FreedAxes::run_single(const Feed& feed) const {
  const bool same_outputs = lineage_.original.graph().outputs().size() == lineage_.result.graph().outputs().size();
  const Model& reference = original_is_reference_ && same_outputs ? lineage_.original : lineage_.result;
  return Executor(inputs_.seed).run(reference.graph(), feed);
}

StageResult FreedAxes::compare_samples(std::span<const Datum> outputs,
                                       std::span<const std::vector<Datum>> singles) const {
  const Tolerance tolerance = subject_.options.tolerance.value_or(end_to_end_tolerance(lineage_.result));
  for (const auto [index, single] : std::views::enumerate(singles)) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto mismatch = compare_sample(outputs[i], single[i], index, tolerance).mismatch;
      if (!mismatch) continue;
      return Objection{Verdict::differs,
                       fmt::format("in a batch, the output '{}' for sample {} is not what that sample gives alone: {}",
                                   lineage_.result.graph().outputs()[i]->name, index, *mismatch),
                       findings_};
    }
  }
  return std::nullopt;
}

/// `unverified` if the inputs may be at fault, since nothing shows that the model takes them at the old size.
StageResult FreedAxes::try_inputs(const FreedAxis& freed, const TestInputs& inputs, Verification& record) const {
  std::vector<std::vector<Datum>> singles;
  std::vector<Datum> outputs;
  try {
    for (int64_t i = 0; freed.is_batch && i < samples_in_batch; ++i) {
      singles.push_back(run_single(sample(inputs.feed, freed.symbol, i)));
    }
    Executor executor(inputs_.seed);
    executor.is_strict = true;
    outputs = executor.run(lineage_.result.graph(), inputs.feed);
  } catch (const Invalid& error) {
    const bool samples_ran = std::ssize(singles) == samples_in_batch;
    return Objection{samples_ran ? Verdict::differs : Verdict::unverified, describe_failure(freed, error), findings_};
  } catch (const Error& error) {
    return Objection{
        Verdict::unverified,
        fmt::format("the result can't be run with axis {} of '{}' changed: {}", freed.axis, freed.input, error.what()),
        findings_};
  }
  if (!has_random_ops(lineage_.result)) return compare_samples(outputs, singles);
  record.notes.emplace_back("the model has random ops, so a batch can't be compared with its samples");
  return std::nullopt;
}

/// The error's own text is full of sizes that were made up, so it is passed on only if the user chose them.
std::string FreedAxes::describe_failure(const FreedAxis& freed, const Invalid& error) const {
  const std::string failure =
      fmt::format("the result fails unless axis {} of '{}' is {}", freed.axis, freed.input, freed.size);
  if (pinned_size(freed)) return fmt::format("{}: {}", failure, error.what());
  const auto* culprit = dynamic_cast<const NodeFailure*>(&error);
  return fmt::format("{}{}{}", failure, culprit ? ", at " + location(*culprit->node) : "",
                     freed.is_batch ? "" : fmt::format("\n--test-dim {}=N tries a size of your choice", freed.symbol));
}

std::optional<int64_t> FreedAxes::pinned_size(const FreedAxis& freed) const {
  const auto& pinned = subject_.options.inputs.dims;
  if (freed.is_batch || !pinned.contains(freed.symbol)) return std::nullopt;
  return pinned.at(freed.symbol);
}

/// To be tried in this order. A text that was traced at its longest can only get shorter.
Ints FreedAxes::other_sizes(const FreedAxis& freed) const {
  if (freed.is_batch) return {samples_in_batch * freed.size};
  if (const auto pinned = pinned_size(freed)) return {*pinned};
  return freed.size > 1 ? Ints{2 * freed.size, freed.size / 2} : Ints{2};
}

StageResult FreedAxes::try_size(const FreedAxis& freed, int64_t size, Verification& record) const {
  Analysis analysis;
  assume_sizes(analysis, freed.symbol, size);
  StageResult objection;
  try {
    try_test_inputs(lineage_.edited.graph(), analysis, inputs_, 1, [&](const TestInputs& inputs) {
      objection = try_inputs(freed, inputs, record);
      return !objection || objection->verdict == Verdict::differs;
    });
  } catch (const Error& error) {
    objection = {Verdict::unverified, fmt::format("no input could be made: {}", error.what()), findings_};
  }
  if (!objection) record.runs.push_back(fmt::format("{} at {} on axis {}", freed.input, size, freed.axis));
  return objection;
}

StageResult FreedAxes::try_other_sizes(Verification& record) const {
  std::set<std::string> tried;
  for (const FreedAxis& freed : axes_) {
    // The finished model runs at its new fixed sizes anyway.
    const bool is_tried_later = freed.new_size && !freed.is_batch;
    if (is_tried_later || formula_of(freed) || !tried.insert(freed.symbol).second) continue;
    StageResult objection;
    for (const int64_t size : other_sizes(freed)) {
      objection = try_size(freed, size, record);
      if (!objection && size < freed.size && !pinned_size(freed)) {
        record.notes.push_back(
            fmt::format("'{}' can be less than {}, but not twice as much", freed.symbol, freed.size));
      }
      if (!objection) break;
    }
    if (objection) return objection;
  }
  return std::nullopt;
}

}  // namespace onnxfix
