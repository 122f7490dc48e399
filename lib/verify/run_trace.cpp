#include "verify/run_trace.h"

namespace onnxfix {
void RunTrace::add(const Value& value, const Datum& datum) {
  if (sights_.contains(&value)) return;
  constexpr int64_t most_elements_kept = 1024;
  const bool is_small = datum.is_tensor() && datum.tensor().size() <= most_elements_kept;
  sights_.emplace(&value, Sight{type_of(datum), is_small ? std::optional(datum) : std::nullopt});
}

const Type* RunTrace::type(const Value& value) const {
  const auto sight = sights_.find(&value);
  return sight == sights_.end() ? nullptr : &sight->second.type;
}

const Datum* RunTrace::content(const Value& value) const {
  const auto sight = sights_.find(&value);
  return sight == sights_.end() || !sight->second.content ? nullptr : &*sight->second.content;
}

}  // namespace onnxfix
