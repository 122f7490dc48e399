#pragma once

#include "analysis/analysis.h"
#include "rewrite/driver.h"

namespace onnxfix {

/// A model after the rules have been through it.
struct Attempt {
  Attempt(std::unique_ptr<Model> unedited, const RuleSetup& setup);

  std::unique_ptr<Model> model;
  Analysis analysis;
  std::vector<Finding> findings;

  bool changed() const;
  bool has_open_errors() const;
  /// The last check of validity, after the rules' own: what libonnx's full checker complains of, if anything.
  std::optional<Finding> gate_finding() const;
};

}  // namespace onnxfix
