#include "verify/interface.h"

#include "base/text.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

Strings names(std::span<Value* const> values) {
  Strings all;
  for (const Value* value : values) all.push_back(value->name);
  return all;
}

}  // namespace

std::optional<std::string> interface_change(const Graph& original, const Graph& result) {
  const auto ours = required_inputs(original);
  const auto theirs = required_inputs(result);
  if (names(ours) != names(theirs)) {
    return fmt::format("the inputs are {} instead of {}", quoted_list(names(theirs)), quoted_list(names(ours)));
  }
  if (names(original.outputs()) != names(result.outputs())) {
    return fmt::format("the outputs are {} instead of {}", quoted_list(names(result.outputs())),
                       quoted_list(names(original.outputs())));
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    const Type before = ours[i]->annotation.value_or(Annotation{}).type.without_shapes();
    const Type after = theirs[i]->annotation.value_or(Annotation{}).type.without_shapes();
    if (before.is_complete() && before != after) {
      return fmt::format("the input '{}' is {} instead of {}", ours[i]->name, after, before);
    }
  }
  return std::nullopt;
}

}  // namespace onnxfix
