#pragma once

#include <memory>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// Hands out names that no value or node anywhere in a model has.
class FreshNames {
 public:
  explicit FreshNames(const Model& model);
  ~FreshNames();

  /// The hint itself if it is free, and otherwise the hint with a number.
  std::string operator()(const std::string& hint);

 private:
  const Model& model_;
  size_t values_seen_ = 0;
  size_t nodes_seen_ = 0;
  struct Taken;
  std::unique_ptr<Taken> taken_;
};

}  // namespace onnxfix
