#pragma once

#include "analysis/analysis.h"
#include "rewrite/driver.h"
#include "verify/verification.h"

namespace onnxfix {

/// A model after the rules have been through it.
struct Attempt {
  Attempt(std::unique_ptr<Model> unedited, const RuleSetup& setup);

  std::unique_ptr<Model> model;
  Analysis analysis;
  /// A copy from when the last axis was freed. Null if none was.
  std::unique_ptr<Model> freed;
  /// A copy from just before --precision converted it. Null if it didn't.
  std::unique_ptr<Model> in_old_precision;
  std::vector<Finding> findings;

  bool changed() const;
  bool has_open_errors() const;
  /// The last check of validity, after the rules' own: what libonnx's full checker complains of, if anything.
  std::optional<Finding> gate_finding() const;
  /// The same for a valid model that a run has shown to fail on any input.
  std::optional<Finding> failure_finding(const Verification::Failure& failure) const;
};

}  // namespace onnxfix
