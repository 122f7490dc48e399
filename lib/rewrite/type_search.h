#pragma once

// A port's type is looked for in the cheapest evidence first: inference, inference with numbers for the dynamic dims,
// an annotation of the same value, and last a run. A run gives only the rank, since sizes may differ from run to run.

#include "analysis/trial_shapes.h"

namespace onnxfix {

class Trials;

class TypeSearch {
 public:
  /// For these values of the main graph. Without `trials` nothing runs.
  TypeSearch(const Model& model, std::vector<const Value*> values, Analysis& analysis, const Trials* trials)
      : model_(model), values_(std::move(values)), analysis_(analysis), trials_(trials) {}

  /// Adds to what is declared until that suffices for an input or output, or the evidence is used up.
  Type complete(const Value& value, Type declared);

  /// After `complete`: whether runs gave the value more than one rank, so that no declaration is true.
  bool varies(const Value& value) const;

 private:
  const std::vector<Type>& observed(const Value& value);

  const Model& model_;
  std::vector<const Value*> values_;
  Analysis& analysis_;
  const Trials* trials_;
  std::optional<TrialShapes> trial_shapes_;
  /// For each value, the different types that runs gave it.
  std::optional<std::unordered_map<const Value*, std::vector<Type>>> observed_;
};

}  // namespace onnxfix
