#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ir/model.h"

namespace onnxfix {

/// Hands out names that no value or node anywhere in a model has.
class FreshNames {
 public:
  explicit FreshNames(const Model& model) : model_(model) {}

  /// The hint itself if it is free, and otherwise the hint with a number.
  std::string operator()(const std::string& hint);

 private:
  const Model& model_;
  size_t values_seen_ = 0;
  size_t nodes_seen_ = 0;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, size_t> last_suffix_;
};

}  // namespace onnxfix
