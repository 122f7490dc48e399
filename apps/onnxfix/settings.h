#pragma once

#include "output.h"
#include "zoo/batch.h"

namespace onnxfix {

/// All that the options can set, from the command line or from onnxfix.toml.
struct Settings {
  Job job;
  Severity fail_on = Severity::error;
  ZooOptions zoo;
  OutputOptions output;
};

}  // namespace onnxfix
