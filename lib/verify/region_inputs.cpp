#include "verify/region_inputs.h"

#include <ranges>
#include <unordered_set>

#include "exec/kernel_table.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

bool has_type_and_rank(const Type& type) { return type.is_complete() && type.dims; }

/// Where the analysis knows too little, the runs may have shown more. A dim that was empty or varied is left open.
Type best_known_type(const Value& value, const Type& inferred, const std::deque<RunTrace>& traces) {
  if (has_type_and_rank(inferred)) return inferred;
  std::optional<Type> common;
  for (const RunTrace& trace : traces) {
    const Type* seen = trace.type(value);
    if (!seen) continue;
    if (!common) common = *seen;
    if (!seen->dims || seen->rank() != common->rank()) continue;
    for (auto [dim, now] : std::views::zip(*common->dims, *seen->dims)) {
      if (dim != now || now == Dim(0)) dim = Dim();
    }
  }
  return common.value_or(inferred);
}

/// Whether a few nodes compute the value from one of `sources`.
bool follows_from(const Value& value, std::span<const Value* const> sources, int most_nodes = 4) {
  const Node* node = value.producer();
  if (sources.empty() || most_nodes == 0 || !node || !node->subgraphs().empty() || !find_kernel(*node)) return false;
  return std::ranges::any_of(node->inputs(), [&](const Value* input) {
    return input && (std::ranges::contains(sources, input) || follows_from(*input, sources, most_nodes - 1));
  });
}

}  // namespace

bool is_shape_arithmetic(const Value& value, const Type& type) {
  constexpr int64_t longest_shape = 16;
  const Node* node = value.producer();
  if (!node || !node->subgraphs().empty() || !find_kernel(*node)) return false;
  const auto shape = type.static_shape();
  return node->is_any_of({"Shape", "Constant"}) ||
         (shape && shape->size() <= 1 && element_count(*shape) <= longest_shape);
}

bool is_tied_to_other_start(const Value& value, const RegionCheck& check) {
  const std::vector<const Value*>& new_starts = check.region.new_starts;
  const auto is_shared = [&](const Value* one) {
    return std::ranges::contains(check.starts(), one) && std::ranges::contains(new_starts, one);
  };
  std::vector<const Value*> sources(std::from_range, check.starts());
  sources.append_range(new_starts);
  std::erase_if(sources, [](const Value* one) { return one->is_stored(); });
  if (std::ranges::all_of(sources, is_shared)) return false;

  for (const Value* end : check.ends()) {
    // If nodes cancelled out, the end is a value from before a start, or a start that has a source in common with
    // another.
    sources.push_back(end);
    if (is_shared(end) && end->producer()) sources.append_range(dependencies(*end->producer()));
  }
  std::erase_if(sources, [](const Value* one) { return one->is_stored(); });
  return follows_from(value, sources);
}

bool RegionInputs::needs_guess() const { return !std::ranges::all_of(drawn, has_type_and_rank, &Drawn::type); }

std::optional<RegionInputs> RegionInputs::as_in(const RunTrace& trace) const {
  RegionInputs real{.constants = constants};
  for (const Drawn& one : drawn) {
    const Type* type = trace.type(*one.value);
    if (!type || !type->is_complete()) return std::nullopt;
    const Datum* content = trace.content(*one.value);
    // A few floats are likely to be scales, which decide a shape too.
    const bool may_steer =
        content && (!is_float(type->element) || (type->rank() <= 1 && content->tensor().size() <= 8));
    if (may_steer) {
      real.constants[one.value] = *content;
    } else {
      real.drawn.emplace_back(one.value, *type);
    }
  }
  return real;
}

RegionInputs region_inputs(const RegionCheck& check, Reach reach, const Lineage& lineage, Analysis& analysis,
                           const std::deque<RunTrace>& traces) {
  std::vector<const Value*> queue(std::from_range, check.starts());
  queue.append_range(check.region.new_starts);
  // A model of scalars is "shape arithmetic" all the way, so the walk has a limit.
  const size_t longest_queue = queue.size() + (reach == Reach::starts_only ? 0 : 256);

  RegionInputs inputs;
  std::unordered_set<const Value*> visited;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Value* value = queue[next];
    if (!visited.insert(value).second || value->initializer()) continue;
    const Facts& facts = analysis.facts(lineage.in_edited(*value));
    if (facts.constant) {
      inputs.constants[value] = facts.constant->load();
    } else if (queue.size() < longest_queue &&
               (is_shape_arithmetic(*value, facts.type) || is_tied_to_other_start(*value, check))) {
      queue.append_range(dependencies(*value->producer()));
    } else {
      inputs.drawn.emplace_back(value, best_known_type(*value, facts.type, traces));
    }
  }
  return inputs;
}

}  // namespace onnxfix
