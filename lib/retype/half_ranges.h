#pragma once

#include <unordered_map>
#include <unordered_set>

#include "exec/executor.h"

namespace onnxfix {

/// The largest magnitude that each float32 value has had in an executor's runs.
class HalfRanges {
 public:
  /// Becomes the executor's observer.
  explicit HalfRanges(Executor& executor);
  HalfRanges(const HalfRanges&) = delete;
  HalfRanges& operator=(const HalfRanges&) = delete;

  /// For the model's inputs, which no node gives.
  void note(const Value* value, const Datum& datum);

  bool was_reached(const Node& node) const { return reached_.contains(&node); }
  /// 0 for a value that wasn't seen.
  double largest(const Value* value) const;
  /// "overflow" or "underflow", if one of the node's inputs or outputs doesn't suit float16.
  std::optional<std::string> problem(const Node& node) const;

 private:
  std::unordered_set<const Node*> reached_;
  std::unordered_map<const Value*, double> largest_;
};

}  // namespace onnxfix
