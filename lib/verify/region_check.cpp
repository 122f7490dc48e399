#include "verify/region_check.h"

#include <cmath>

#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

DataType coarser(DataType a, DataType b) { return epsilon(b) > epsilon(a) ? b : a; }

DataType element_of(const Datum& datum) {
  if (datum.is_sequence() && !datum.sequence().items.empty()) return element_of(datum.sequence().items.front());
  return datum.is_tensor() ? datum.tensor().type() : datum.is_map() ? datum.map().values.type() : DataType::undefined;
}

/// Both in one type. For integers that is the wider one: narrowing would supply a wrap-around that the result lacks.
Comparison compare_across_types(const Datum& got, const Datum& expected, const ValuePair& end,
                                const Tolerance& tolerance) {
  const DataType type = element_of(got);
  const bool was_widened = is_integer(end.original_type) && is_integer(type) && holds_all(type, end.original_type);
  if (was_widened && expected.is_tensor()) return compare(got, cast(expected.tensor(), type), tolerance);
  return compare(end.as_original(got), expected, tolerance);
}

bool has_numbers(const Datum& datum) {
  if (!datum.is_tensor()) return true;
  const Tensor& tensor = datum.tensor();
  if (!is_float(tensor.type())) return tensor.size() > 0;
  return !std::ranges::all_of(tensor.doubles(), [](double x) { return std::isnan(x); });
}

/// Whether a wrong computation would be unlikely to give this too.
bool is_telling(const Datum& datum) {
  if (datum.is_sequence()) return std::ranges::any_of(datum.sequence().items, is_telling);
  if (!datum.is_tensor()) return datum.is_map();
  const Tensor& tensor = datum.tensor();
  if (tensor.size() == 1)
    return !is_float(tensor.type()) || (std::isfinite(tensor.only_double()) && tensor.only_double() != 0);
  const bool varies = dispatch_cell(tensor.type(), [&]<class Cell> {
    return std::ranges::adjacent_find(tensor.cells<Cell>(), std::not_equal_to{}) != tensor.cells<Cell>().end();
  });
  if (!varies || !is_float(tensor.type())) return varies;
  return std::ranges::any_of(cast(tensor, DataType::float32).values<float>(), [](float x) { return std::isnormal(x); });
}

}  // namespace

RegionCheck::RegionCheck(Region region_to_check, Executor& original, std::optional<Tolerance> tolerance)
    : region(std::move(region_to_check)), original_(original), tolerance_(tolerance) {
  for (const ValuePair& start : region.starts) watched.push_back(start.result);
  for (const ValuePair& end : region.ends) watched.push_back(end.result);
  for (const auto* pairs : {&region.starts, &region.ends}) {
    for (const ValuePair& pair : *pairs) coarsest_inside_ = coarser(coarsest_inside_, pair.original_type);
  }
  // Only a declared conversion may loosen its own tolerance by passing through a narrower type.
  for (const Node* node : region.new_nodes) {
    for (const Value* input : node->inputs()) {
      const bool is_weight = region.meaning == Meaning::converted && input && input->initializer();
      if (is_weight) coarsest_inside_ = coarser(coarsest_inside_, input->initializer()->type);
    }
    const Attribute* to =
        region.meaning == Meaning::converted && node->is("Cast") ? node->attributes().find("to") : nullptr;
    if (to)
      coarsest_inside_ = coarser(coarsest_inside_, static_cast<DataType>(value_as<int64_t>(to->value).value_or(0)));
  }
}

std::optional<std::vector<Datum>> RegionCheck::run_original(std::span<const Datum> starts,
                                                            const Attributes& arguments) {
  Bindings given;
  for (size_t i = 0; i < region.starts.size(); ++i)
    given[region.starts[i].original] = region.starts[i].as_original(starts[i]);
  std::vector<const Value*> targets;
  for (const ValuePair& end : region.ends) targets.push_back(end.original);
  original_.observer = [&](const Node&, std::span<const Datum> outputs, double) {
    for (const Datum& output : outputs) coarsest_inside_ = coarser(coarsest_inside_, element_of(output));
  };
  try {
    return original_.evaluate(targets, given, arguments);
  } catch (const Error& error) {
    obstacle = fmt::format("the original fails there: {}", error.what());
    return std::nullopt;
  }
}

Tolerance RegionCheck::tolerance_for(std::span<const Datum> data) const {
  DataType coarsest = coarsest_inside_;
  for (const Datum& datum : data) coarsest = coarser(coarsest, element_of(datum));
  return tolerance_.value_or(Tolerance::of_rounding(coarsest));
}

Comparison RegionCheck::compare_ends(std::span<const Datum> ends, std::span<const Datum> expected,
                                     const Tolerance& tolerance) const {
  Comparison all;
  for (size_t i = 0; i < ends.size() && !all.mismatch; ++i) {
    ValuePair end = region.ends[i];
    // Behind a node that was invalid, only a run shows what type the original has.
    if (region.meaning == Meaning::converted && !is_known(end.original_type))
      end.original_type = element_of(expected[i]);
    const Comparison one = compare_across_types(ends[i], expected[i], end, tolerance);
    all.max_abs_diff = std::max(all.max_abs_diff, one.max_abs_diff);
    if (one.mismatch) all.mismatch = fmt::format("'{}' differs: {}", end.original->name, *one.mismatch);
  }
  return all;
}

/// Where floats were widened, the original's side gets its starts rounded, which a comparison or a cancellation
/// magnifies. This runs the result's side on the same rounded values. Nothing if no start was widened.
std::optional<std::vector<Datum>> RegionCheck::run_result_narrowed(std::span<const Datum> starts,
                                                                   const Attributes& arguments) {
  Bindings given;
  bool widened = false;
  for (size_t i = 0; i < region.starts.size(); ++i) {
    const ValuePair& start = region.starts[i];
    const DataType type = element_of(starts[i]);
    const bool rounds = starts[i].is_tensor() && is_float(type) && epsilon(start.original_type) > epsilon(type);
    if (rounds) given[start.result] = cast(start.as_original(starts[i]).tensor(), type);
    given.try_emplace(start.result, starts[i]);
    widened = widened || rounds;
  }
  try {
    if (!widened) return std::nullopt;
    return original_.evaluate(ends(), given, arguments);
  } catch (const Error&) {
    return std::nullopt;
  }
}

RegionCheck::Outcome RegionCheck::examine(std::span<const Datum> data, const Attributes& arguments) {
  was_reached = true;
  if (region.meaning == Meaning::supplied) {
    exercised = true;
    return Outcome::agrees;
  }
  const auto expected = run_original(data, arguments);
  if (!expected) return Outcome::original_fails;

  // With nothing but constants going in, this is the only case there is.
  bool telling =
      std::ranges::all_of(starts(), &Value::is_stored) && std::ranges::all_of(region.new_starts, &Value::is_stored);
  Comparison comparison = compare_ends(data.subspan(region.starts.size()), *expected, tolerance_for(data));
  if (const auto again = comparison.mismatch ? run_result_narrowed(data, arguments) : std::nullopt) {
    comparison = compare_ends(*again, *expected, tolerance_for(data));
    original_loses_precision = true;
  }
  max_abs_diff = std::max(max_abs_diff, comparison.max_abs_diff);
  if (comparison.mismatch) {
    if (!mismatch) mismatch = comparison.mismatch;
    return Outcome::differs;
  }
  telling = telling || std::ranges::any_of(*expected, is_telling);
  exercised |= telling;
  if (telling) return Outcome::agrees;
  obstacle = "its values were empty, all NaN or all the same";
  return std::ranges::any_of(*expected, has_numbers) ? Outcome::agrees_trivially : Outcome::agrees_on_nothing;
}

}  // namespace onnxfix
