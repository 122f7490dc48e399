#pragma once

#include <unordered_map>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {
/// What one run of the whole result showed of its values. It is what a region that runs alone can be sure to fit.
class RunTrace {
 public:
  /// Only the first sight counts, so that the values in a loop or a function all come from one pass through it.
  void add(const Value& value, const Datum& datum);

  /// With every dim as a number. Null if the run didn't get to the value.
  const Type* type(const Value& value) const;
  /// Kept for small tensors only, such as shapes, axes and scales. Null for others.
  const Datum* content(const Value& value) const;

 private:
  struct Sight {
    Type type;
    std::optional<Datum> content;
  };
  std::unordered_map<const Value*, Sight> sights_;
};

}  // namespace onnxfix
