#pragma once

// What `run`, `diff` and `reduce` ask of a real runtime. They change nothing in the model to make it work.

#include "pipeline/job.h"

namespace onnxfix {

struct RuntimeVerdict {
  bool agrees = false;
  /// "OpenCV 4.14.0 gives the same outputs", or what it does instead and at which node that begins.
  std::string text;
};

/// Runs the model there, and holds it to our executor. Inputs that the options don't give are made up.
RuntimeVerdict verdict_of_runtime(const Model& model, const InputOptions& inputs, const RuntimeOptions& runtime);

/// `onnxfix reduce`: writes the smallest model that goes wrong as `job.input` does, and returns a report for a
/// terminal. Throws Unsupported if there is none.
std::string reduce(const Job& job);

}  // namespace onnxfix
