#pragma once

#include <unordered_set>

#include "analysis/claims.h"

namespace onnxfix {

/// Hands out dim names that the model doesn't have yet.
class FreshDims {
 public:
  explicit FreshDims(const Model& model) {
    for (const Claim& claim : claims_of(model)) {
      for (const Dim& dim : claim.declared.dims.value_or(Dims{})) taken_.insert(dim.symbol);
    }
  }

  /// "input_ids_dim1". Some runtimes parse dim names as formulas, so it is an identifier.
  Dim fresh(const Value& input, size_t axis) {
    std::string name = fmt::format("{}_dim{}", input.name, axis);
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    if (std::isdigit(name.front()) != 0) name.insert(0, "_");
    while (!taken_.insert(name).second) name += '_';
    return Dim::named(name);
  }

 private:
  std::unordered_set<std::string> taken_;
};

/// Keeps the dim's denotation.
inline void assign(Dim& dim, const Dim& other) {
  dim.size = other.size;
  dim.symbol = other.symbol;
}

}  // namespace onnxfix
