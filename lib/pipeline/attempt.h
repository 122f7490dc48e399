#pragma once

#include <memory>
#include <vector>

#include "analysis/analysis.h"
#include "io/model_file.h"
#include "rewrite/rule.h"

namespace onnxfix {

/// A fresh reading of a model after the rules have been through it.
struct Attempt {
  Attempt(std::unique_ptr<Model> reading, Rules rules, const Request& request);

  std::unique_ptr<Model> model;
  Analysis analysis;
  std::vector<Finding> findings;

  bool changed() const;
  bool has_open_errors() const;
  /// The last check of validity, after the rules' own: what libonnx's full checker complains of, if anything.
  std::optional<Finding> gate_finding() const;
};

}  // namespace onnxfix
