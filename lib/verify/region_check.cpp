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

Datum as_original(const Datum& datum, const ValuePair& pair) {
  return is_known(pair.original_type) && datum.is_tensor() ? cast(datum.tensor(), pair.original_type) : datum;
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

bool is_fixed(const Value* value) {
  return value->initializer() ? !value->is_overridable() : value->producer() && value->producer()->is("Constant");
}

}  // namespace

RegionCheck::RegionCheck(Region region_to_check, Executor& original, std::optional<Tolerance> tolerance)
    : region(std::move(region_to_check)), original_(original), tolerance_(tolerance) {
  for (const ValuePair& start : region.starts) watched.push_back(start.result);
  for (const ValuePair& end : region.ends) watched.push_back(end.result);
  // Only a declared conversion may loosen its own tolerance by passing through a narrower type.
  for (const Node* node : region.new_nodes) {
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
    given[region.starts[i].original] = as_original(starts[i], region.starts[i]);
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

RegionCheck::Outcome RegionCheck::examine(std::span<const Datum> data, const Attributes& arguments) {
  seen.clear();
  for (const Datum& datum : data) seen.push_back(type_of(datum));
  if (region.meaning == Meaning::supplied) {
    exercised = true;
    return Outcome::agrees;
  }
  const auto expected = run_original(data, arguments);
  if (!expected) return Outcome::original_fails;

  // With nothing but constants going in, this is the only case there is.
  bool telling = std::ranges::all_of(std::span(watched).first(region.starts.size()), is_fixed) &&
                 std::ranges::all_of(region.new_starts, is_fixed);
  for (size_t i = 0; i < region.ends.size(); ++i) {
    const ValuePair& end = region.ends[i];
    const Comparison comparison =
        compare(as_original(data[region.starts.size() + i], end), (*expected)[i], tolerance_for(data));
    max_abs_diff = std::max(max_abs_diff, comparison.max_abs_diff);
    if (comparison.mismatch) {
      if (!mismatch) mismatch = fmt::format("'{}' differs: {}", end.original->name, *comparison.mismatch);
      return Outcome::differs;
    }
    telling = telling || is_telling((*expected)[i]);
  }
  exercised |= telling;
  if (!telling) obstacle = "its values were empty, all NaN or all the same";
  return telling ? Outcome::agrees : Outcome::agrees_trivially;
}

}  // namespace onnxfix
