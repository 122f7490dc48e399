#include "verify/isolation.h"

#include <ranges>
#include <set>

#include "ir/cast.h"
#include "ir/walk.h"
#include "schema/op_traits.h"
#include "verify/cone.h"

namespace onnxfix {
namespace {

/// An axis longer than this would take too much memory to try.
constexpr int64_t longest_axis_tried = int64_t{1} << 24;

/// Of the sizings, only the small ones are for a region alone.
constexpr int64_t largest_extent = 32;

/// The axes at which some drawn value has a dynamic dim. A value of unknown rank is taken for a matrix.
std::set<size_t> dynamic_axes(const RegionInputs& inputs) {
  std::set<size_t> axes;
  for (const auto& [value, type] : inputs.drawn) {
    for (size_t axis = 0; axis < type.dims.value_or(Dims(2)).size(); ++axis) {
      if (!type.size(static_cast<int64_t>(axis))) axes.insert(axis);
    }
  }
  return axes;
}

/// The same inputs with one dynamic axis of this length. Nothing if they would be too large.
std::optional<RegionInputs> with_long_axis(RegionInputs inputs, size_t axis, int64_t length) {
  double elements = 0;
  for (auto& [value, type] : inputs.drawn) {
    if (!type.dims) type.dims = Dims(2);
    if (axis < type.dims->size() && !(*type.dims)[axis].size) (*type.dims)[axis] = length;
    double count = 1;
    for (const Dim& dim : *type.dims) count *= static_cast<double>(dim.size.value_or(1));
    elements += count;
  }
  return elements <= 2 * longest_axis_tried ? std::optional(std::move(inputs)) : std::nullopt;
}

}  // namespace

Isolation::Isolation(const Lineage& lineage, Analysis& analysis, const std::deque<RunTrace>& traces, uint64_t seed)
    : lineage_(lineage),
      analysis_(analysis),
      traces_(traces),
      options_{.seed = seed, .most_drawn = 1 << 14},
      executor_(seed),
      possible_(lineage) {
  executor_.is_strict = true;
}

void Isolation::exercise(RegionCheck& check) {
  using enum DataType;
  // What is empty at every size has nothing more to show than its shape.
  const bool is_always_empty = std::ranges::any_of(check.watched, [&](const Value* value) {
    return std::ranges::contains(analysis_.type(lineage_.in_edited(*value)).dims.value_or(Dims{}), Dim(0));
  });
  const auto is_plain = [&](RegionCheck::Outcome outcome) {
    return outcome == RegionCheck::Outcome::agrees_trivially ||
           (outcome == RegionCheck::Outcome::agrees_on_nothing && is_always_empty);
  };
  for (const Reach reach : {Reach::through_shape_arithmetic, Reach::starts_only}) {
    const RegionInputs inputs = region_inputs(check, reach, lineage_, analysis_, traces_);
    const std::vector<Guess> guesses =
        inputs.needs_guess() ? std::vector<Guess>{{2}, {4}, {3}, {1}, {0}, {2, int64}, {1, int64}, {2, boolean}}
                             : std::vector<Guess>(1);
    bool agreed_trivially = false;
    for (const RunTrace& trace : traces_) {
      const std::optional<RegionInputs> real = inputs.as_in(trace);
      agreed_trivially |= real && attempt(check, *real, {}, {}).transform(is_plain).value_or(false);
      if (check.exercised || check.mismatch) return;
    }
    for (const Guess& guess : guesses) {
      agreed_trivially |= std::ranges::any_of(exercise_with(check, inputs, guess), is_plain);
      if (check.exercised || check.mismatch) return;
    }
    // Whatever went in, both sides gave the same plain answer. That is their nature, and no accident.
    check.exercised = agreed_trivially;
    if (check.exercised) return;
  }
}

/// Tries the small sizes of each round until one works, and gives the outcomes that it met.
std::set<RegionCheck::Outcome> Isolation::exercise_with(RegionCheck& check, const RegionInputs& inputs,
                                                        const Guess& guess) {
  std::set<RegionCheck::Outcome> outcomes;
  for (const std::vector<Sizing>& round : sizing_rounds()) {
    for (const Sizing& sizing : round) {
      if (sizing.extent > largest_extent || check.mismatch) continue;
      const auto outcome = attempt(check, inputs, sizing, guess);
      if (outcome) outcomes.insert(*outcome);
      if (outcome == RegionCheck::Outcome::agrees) break;
    }
  }
  return outcomes;
}

/// Nothing if the result doesn't run on these values, and that isn't its fault.
std::optional<RegionCheck::Outcome> Isolation::attempt(RegionCheck& check, const RegionInputs& inputs,
                                                       const Sizing& sizing, const Guess& guess) {
  const Attributes arguments = arguments_for(*check.region.graph);
  Bindings given;
  std::string failure;
  try {
    given = draw(check.region, inputs, sizing, guess);
    const double max_abs_diff = check.max_abs_diff;
    const RegionCheck::Outcome outcome = check.examine(executor_.evaluate(check.watched, given, arguments), arguments);
    if (outcome != RegionCheck::Outcome::differs || can_occur(given)) return outcome;
    check.mismatch.reset();
    check.max_abs_diff = max_abs_diff;
    return std::nullopt;
  } catch (const Invalid& error) {
    check.obstacle = failure = error.what();
  } catch (const Error& limit) {
    check.obstacle = limit.what();
    return std::nullopt;
  }
  // With a guessed rank or type, the values may be ones that the result was never meant for.
  const bool is_fair = !inputs.needs_guess() && check.region.meaning != Meaning::supplied;
  if (!is_fair || !original_runs(check, given, arguments) || !can_occur(given)) return std::nullopt;
  check.mismatch = fmt::format("the result fails where the original runs: {}", failure);
  return RegionCheck::Outcome::differs;
}

Bindings Isolation::draw(const Region& region, const RegionInputs& inputs, const Sizing& sizing, const Guess& guess) {
  Bindings given = inputs.constants;
  DataMaker maker(analysis_, sizing, options_);
  for (auto [value, type] : inputs.drawn) {
    if (!type.is_complete()) type = Type::tensor(guess.element);
    if (type.is_tensor() && !type.dims) type.dims = Dims(guess.rank);
    given[value] = maker.make(lineage_.in_edited(*value), type);
  }
  // A value whose type was widened never holds more than the old type could.
  for (const ValuePair& start : region.starts) {
    const auto drawn = given.find(start.result);
    if (drawn == given.end() || !is_integer(start.original_type) || !drawn->second.is_tensor()) continue;
    const Tensor& wide = drawn->second.tensor();
    drawn->second = cast(cast(wide, start.original_type), wide.type());
  }
  return given;
}

std::optional<std::vector<Datum>> Isolation::evaluate_starts(const RegionCheck& check, const Bindings& given,
                                                             const Attributes& arguments) {
  try {
    executor_.evaluate(check.region.new_starts, given, arguments);
    return executor_.evaluate(check.starts(), given, arguments);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Isolation::original_runs(RegionCheck& check, const Bindings& given, const Attributes& arguments) {
  const auto starts = evaluate_starts(check, given, arguments);
  return starts && check.run_original(*starts, arguments);
}

std::optional<Isolation::Fit> Isolation::find_fit(RegionCheck& check) {
  const RegionInputs inputs = region_inputs(check, Reach::through_shape_arithmetic, lineage_, analysis_, traces_);
  const Attributes arguments = arguments_for(*check.region.graph);
  const auto fit_of = [&](const RegionInputs& shaped, const Sizing& sizing) -> std::optional<Fit> {
    try {
      Bindings given = draw(check.region, shaped, sizing, {});
      auto starts = evaluate_starts(check, given, arguments);
      if (!starts || !check.run_original(*starts, arguments)) return std::nullopt;
      return Fit{inputs, std::move(given), *std::move(starts)};
    } catch (const Error&) {
      return std::nullopt;  // No such data can be made.
    }
  };
  // The last run has a batch, and sizes that differ from each other.
  for (const RunTrace& trace : traces_ | std::views::reverse) {
    const std::optional<RegionInputs> real = inputs.as_in(trace);
    if (auto fit = real ? fit_of(*real, {}) : std::nullopt) return fit;
  }
  if (inputs.needs_guess()) return std::nullopt;
  for (const Sizing& sizing : sizing_rounds() | std::views::reverse | std::views::join) {
    if (auto fit = sizing.extent <= largest_extent ? fit_of(inputs, sizing) : std::nullopt) return fit;
  }
  return std::nullopt;
}

std::optional<Bindings> Isolation::resized(const Region& region, const Fit& fit, int64_t from, int64_t to) {
  RegionInputs changed{.constants = fit.given};
  for (const auto& [value, type] : fit.inputs.drawn) {
    const Datum& datum = fit.given.at(value);
    if (!datum.is_tensor() || type.rank() != datum.tensor().rank()) continue;
    Shape shape = datum.tensor().shape();
    for (auto [dim, size] : std::views::zip(*type.dims, shape)) size = !dim.size && size == from ? to : size;
    if (shape != datum.tensor().shape()) changed.drawn.emplace_back(value, Type::tensor(datum.tensor().type(), shape));
  }
  try {
    return draw(region, changed, {}, {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Isolation::varies_freely(const Value& value) const {
  const auto is_settled = [&](const Value& one) {
    return one.initializer() || analysis_.facts(lineage_.in_edited(one)).constant ||
           (one.producer() && has_trait(*one.producer(), Trait::reads_shape));
  };
  // The walk ends at the first value that is too large to be a size.
  const Cone cone = cone_of(std::array{&value}, [&](const Value& one) {
    return is_settled(one) || !is_shape_arithmetic(one, analysis_.type(lineage_.in_edited(one)));
  });
  return !std::ranges::all_of(cone.starts, [&](const Value* start) { return is_settled(*start); });
}

Attributes Isolation::arguments_for(const Graph& graph) const {
  const Function* function = graph.function();
  if (!function) return {};
  for (const Graph* caller : all_graphs(lineage_.result)) {
    for (const Node& node : caller->nodes()) {
      const bool is_plain_call = node.op() == function->name && !node.attributes().has_references();
      if (is_plain_call) return function->arguments(node.attributes());
    }
  }
  return function->defaults;
}

/// Of those that are small enough to try.
int64_t Isolation::largest_slice_bound(const Region& region) {
  Ints numbers;
  for (const Node* node : region.new_nodes) {
    if (!node->is("Slice")) continue;
    for (const Attribute& attribute : node->attributes()) {
      numbers.append_range(value_as<Ints>(attribute.value).value_or(Ints{}));
    }
    for (const Value* operand : node->inputs() | std::views::drop(1)) {
      if (operand) numbers.append_range(analysis_.ints(&lineage_.in_edited(*operand)).value_or(Ints{}));
    }
  }
  int64_t largest = 0;
  for (const int64_t number : numbers) {
    if (number > -longest_axis_tried && number < longest_axis_tried) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

void Isolation::try_above_slice_bounds(RegionCheck& check) {
  const int64_t bound = largest_slice_bound(check.region);
  if (bound < 2 || check.region.meaning == Meaning::supplied) return;
  const RegionInputs inputs = region_inputs(check, Reach::through_shape_arithmetic, lineage_, analysis_, traces_);
  // One dynamic axis at a time is long, which keeps the tensors small.
  for (const size_t axis : dynamic_axes(inputs)) {
    if (const auto longer = with_long_axis(inputs, axis, bound + 2); longer && !check.mismatch)
      attempt(check, *longer, {.extent = 1, .past = 1}, {});
  }
}

}  // namespace onnxfix
