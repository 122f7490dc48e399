#pragma once

#include <map>
#include <unordered_map>

#include "analysis/analysis.h"

namespace onnxfix {

/// Inference with numbers in place of the inputs' dynamic dims. It gets much further than with names, and runs nothing.
class TrialShapes {
 public:
  /// Tries a size of its own for each name, then one for all, until no node objects. Knows nothing if some always do.
  explicit TrialShapes(const Model& model);

  /// Not for a value in a function.
  Type type(const Value& value) const;
  /// The numbers that the inputs' dim names stood for.
  const std::map<std::string, int64_t>& sizes() const { return sizes_; }

 private:
  bool infer(const Model& model, int64_t step);

  std::unordered_map<const Value*, Type> types_;
  std::map<std::string, int64_t> sizes_;
};

}  // namespace onnxfix
