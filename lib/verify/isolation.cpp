#include "verify/isolation.h"

#include <set>
#include <unordered_set>

#include "exec/kernel_table.h"
#include "ir/cast.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

using Outcome = RegionCheck::Outcome;

/// Shapes, axes and bounds only make sense together with the tensors that they were computed from.
bool is_shape_arithmetic(const Value& value, const Type& type) {
  const Node* node = value.producer();
  if (!node || !node->subgraphs().empty() || !find_kernel(*node)) return false;
  const auto shape = type.static_shape();
  return node->is("Shape") || node->is("Constant") || (shape && shape->size() <= 1 && element_count(*shape) <= 16);
}

bool needs_guess(const std::pair<const Value*, Type>& root) { return !root.second.is_complete() || !root.second.dims; }

/// What a run showed of a value, with the dims that were empty left open.
Type loosened(Type type) {
  if (type.dims) std::ranges::replace(*type.dims, Dim(0), Dim());
  return type;
}

}  // namespace

Isolation::Roots Isolation::find_roots(const RegionCheck& check, bool from_starts, Bindings& constants) {
  std::vector<const Value*> queue(check.watched.begin(), check.watched.begin() + std::ssize(check.region.starts));
  queue.append_range(check.region.new_starts);
  const size_t start_count = queue.size();
  std::unordered_set<const Value*> visited;
  Roots roots;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Value* value = queue[next];
    if (!visited.insert(value).second || value->initializer()) continue;
    const Facts& facts = analysis_.facts(lineage_.in_edited(*value));
    if (facts.constant) {
      constants[value] = facts.constant->load();
    } else if (!from_starts && queue.size() < start_count + 256 && is_shape_arithmetic(*value, facts.type)) {
      queue.append_range(dependencies(*value->producer()));
    } else {
      const auto position = static_cast<size_t>(std::ranges::find(check.watched, value) - check.watched.begin());
      const bool run_knows_more = position < check.seen.size() && !(facts.type.is_complete() && facts.type.dims);
      roots.emplace_back(value, run_knows_more ? loosened(check.seen[position]) : facts.type);
    }
  }
  return roots;
}

Attributes Isolation::arguments_for(const Graph& graph) const {
  const Function* function = graph.function();
  if (!function) return {};
  for (const Graph* other : all_graphs(lineage_.result)) {
    for (const Node& node : other->nodes()) {
      if (node.op() == function->name && !node.attributes().has_references())
        return function->arguments(node.attributes());
    }
  }
  return function->defaults;
}

std::optional<Outcome> Isolation::attempt(RegionCheck& check, const Roots& roots, Bindings given, const Sizing& sizing,
                                          const Guess& guess) {
  const Attributes arguments = arguments_for(*check.region.graph);
  const auto starts = std::span(check.watched).first(check.region.starts.size());
  try {
    DataMaker maker(analysis_, sizing, options_);
    for (auto [value, type] : roots) {
      if (!type.is_complete()) type = Type::tensor(guess.element);
      if (type.is_tensor() && !type.dims) type.dims = Dims(guess.rank);
      given[value] = maker.make(lineage_.in_edited(*value), type);
    }
    // A value whose type was widened never holds more than the old type could.
    for (const ValuePair& start : check.region.starts) {
      const auto made_up = given.find(start.result);
      if (made_up == given.end() || !is_integer(start.original_type) || !made_up->second.is_tensor()) continue;
      made_up->second = cast(cast(made_up->second.tensor(), start.original_type), made_up->second.tensor().type());
    }
    return check.examine(result_.evaluate(check.watched, given, arguments), arguments);
  } catch (const Invalid& failure) {
    check.obstacle = failure.what();
  } catch (const Error& limit) {
    check.obstacle = limit.what();
    return std::nullopt;
  }

  // The result fails. That counts against it if the original runs on the same values, and nothing was guessed.
  const bool guessed = std::ranges::any_of(roots, needs_guess);
  if (guessed || check.region.meaning == Meaning::supplied) return std::nullopt;
  const std::string failure = check.obstacle;
  try {
    result_.evaluate(check.region.new_starts, given, arguments);
    if (!check.run_original(result_.evaluate(starts, given, arguments), arguments)) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  check.mismatch = fmt::format("the result fails where the original runs: {}", failure);
  return Outcome::differs;
}

void Isolation::exercise(RegionCheck& check) {
  for (const bool from_starts : {false, true}) {
    Bindings constants;
    const Roots roots = find_roots(check, from_starts, constants);
    std::vector<Guess> guesses(1);
    if (std::ranges::any_of(roots, needs_guess)) {
      guesses = {{2}, {4}, {3}, {1}, {0}, {2, DataType::int64}, {1, DataType::int64}, {2, DataType::boolean}};
    }
    int trivial = 0;
    for (const Guess& guess : guesses) {
      for (const std::vector<Sizing>& round : sizing_rounds()) {
        for (const Sizing& sizing : std::span(round).first(6)) {
          if (sizing.extent > 32) continue;
          const auto outcome = attempt(check, roots, constants, sizing, guess);
          if (outcome == Outcome::differs) return;
          if (outcome == Outcome::agrees) break;
          trivial += outcome == Outcome::agrees_trivially;
        }
      }
      if (check.exercised) return;
    }
    // Whatever went in, both sides gave the same plain answer. That is their nature, and no accident.
    check.exercised = trivial > 0;
    if (check.exercised) return;
  }
}

void Isolation::try_above_bounds(RegionCheck& check) {
  constexpr int64_t largest_tried = int64_t{1} << 24;
  int64_t bound = 0;
  for (const Node* node : check.region.new_nodes) {
    if (!node->is("Slice")) continue;
    Ints numbers;
    for (const Attribute& attribute : node->attributes())
      numbers.append_range(value_as<Ints>(attribute.value).value_or(Ints{}));
    for (size_t i = 1; i < node->inputs().size(); ++i) {
      if (node->input(i)) numbers.append_range(analysis_.ints(&lineage_.in_edited(*node->input(i))).value_or(Ints{}));
    }
    for (const int64_t number : numbers) {
      if (number > -largest_tried && number < largest_tried) bound = std::max(bound, std::abs(number));
    }
  }
  if (bound < 2 || check.region.meaning == Meaning::supplied) return;

  Bindings constants;
  const Roots roots = find_roots(check, false, constants);
  // One dynamic axis at a time is long, which keeps the tensors small.
  std::set<size_t> axes;
  for (const auto& [value, type] : roots) {
    for (size_t axis = 0; axis < type.dims.value_or(Dims(2)).size(); ++axis) {
      if (!type.size(static_cast<int64_t>(axis))) axes.insert(axis);
    }
  }
  for (const size_t axis : axes) {
    Roots stretched = roots;
    double elements = 0;
    for (auto& [value, type] : stretched) {
      if (!type.dims) type.dims = Dims(2);
      if (axis < type.dims->size() && !(*type.dims)[axis].size) (*type.dims)[axis] = bound + 2;
      double count = 1;
      for (const Dim& dim : *type.dims) count *= static_cast<double>(dim.size.value_or(1));
      elements += count;
    }
    if (elements <= 2 * largest_tried) attempt(check, stretched, constants, {.extent = 1, .past = 1}, {});
  }
}

}  // namespace onnxfix
