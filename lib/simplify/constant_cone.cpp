#include "simplify/constant_cone.h"

#include "base/budget.h"
#include "exec/executor.h"
#include "ir/constant.h"

namespace onnxfix {

ConstantCone::ConstantCone(const Value& value) : value_(value) {
  std::vector<const Value*> values{&value};
  std::unordered_set<const Value*> seen{&value};
  std::unordered_set<const Node*> nodes;
  for (size_t next = 0; next < values.size(); ++next) {
    const Node* node = values[next]->producer();
    if (!node || !nodes.insert(node).second) continue;
    for (const Value* input : node->inputs()) {
      if (input && seen.insert(input).second) values.push_back(input);
    }
  }

  // What a node outside the cone reads has to stay, and so has all that it is computed from.
  const auto is_outside = [&](const Use& use) { return !nodes.contains(use.node); };
  std::vector<const Value*> queue;
  for (const Value* one : values) {
    if (one != &value && std::ranges::any_of(one->uses(), is_outside)) queue.push_back(one);
  }
  std::unordered_set<const Value*> staying(std::from_range, queue);
  for (size_t next = 0; next < queue.size(); ++next) {
    if (!queue[next]->producer()) continue;
    for (const Value* input : queue[next]->producer()->inputs()) {
      if (input && staying.insert(input).second) queue.push_back(input);
    }
  }

  for (const Value* one : values) {
    if (!one->is_stored()) continue;
    weights_.push_back(one->initializer() ? one->initializer() : constant_attribute(one->producer()->attributes()));
    if (!staying.contains(one)) freed_bytes_ += weights_.back()->stored_size();
  }
}

std::optional<Tensor> ConstantCone::compute() const {
  Executor executor;
  executor.is_strict = true;
  try {
    const Datum result = executor.evaluate(std::array{&value_}, {}).front();
    return result.is_tensor() ? std::optional(result.tensor()) : std::nullopt;
  } catch (const Error&) {
    check_deadline();
    return std::nullopt;  // The nodes stay, and a run of the model will say what is wrong with them.
  }
}

}  // namespace onnxfix
