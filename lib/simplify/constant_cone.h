#pragma once

#include <unordered_set>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A value that weights alone decide, with all that it is computed from.
class ConstantCone {
 public:
  explicit ConstantCone(const Value& value);

  const std::vector<LiteralRef>& weights() const { return weights_; }
  /// The size of the weights that would go away with it, since nothing else reads them.
  size_t freed_bytes() const { return freed_bytes_; }

  /// Runs it in the executor. Nothing if that fails, or if the value is no tensor.
  std::optional<Tensor> compute() const;

 private:
  const Value& value_;
  std::vector<LiteralRef> weights_;
  size_t freed_bytes_ = 0;
};

}  // namespace onnxfix
