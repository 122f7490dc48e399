#include "verify/region_inputs.h"

#include <unordered_set>

#include "exec/kernel_table.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

bool is_shape_arithmetic(const Value& value, const Type& type) {
  constexpr int64_t longest_shape = 16;
  const Node* node = value.producer();
  if (!node || !node->subgraphs().empty() || !find_kernel(*node)) return false;
  const auto shape = type.static_shape();
  return node->is_any_of({"Shape", "Constant"}) ||
         (shape && shape->size() <= 1 && element_count(*shape) <= longest_shape);
}

bool has_type_and_rank(const Type& type) { return type.is_complete() && type.dims; }

/// Where the analysis knows too little, a run may have shown more. Its empty dims are left open.
Type best_known_type(const Value& value, const Type& inferred, const RegionCheck& check) {
  const auto position = static_cast<size_t>(std::ranges::find(check.watched, &value) - check.watched.begin());
  if (has_type_and_rank(inferred) || position >= check.seen.size()) return inferred;
  Type seen = check.seen[position];
  if (seen.dims) std::ranges::replace(*seen.dims, Dim(0), Dim());
  return seen;
}

}  // namespace

bool RegionInputs::needs_guess() const { return !std::ranges::all_of(drawn, has_type_and_rank, &Drawn::type); }

RegionInputs region_inputs(const RegionCheck& check, Reach reach, const Lineage& lineage, Analysis& analysis) {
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
    } else if (queue.size() < longest_queue && is_shape_arithmetic(*value, facts.type)) {
      queue.append_range(dependencies(*value->producer()));
    } else {
      inputs.drawn.emplace_back(value, best_known_type(*value, facts.type, check));
    }
  }
  return inputs;
}

}  // namespace onnxfix
