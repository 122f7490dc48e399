#pragma once

#include "output.h"
#include "zoo/batch.h"

namespace onnxfix {

/// The first two are for `check`, and the others for `diff`.
enum class FailOn : uint8_t { error, warning, changes, outputs };

/// All that the options can set, from the command line or from onnxfix.toml.
struct Settings {
  Job job;
  /// Absent for the command's default.
  std::optional<FailOn> fail_on;
  ZooOptions zoo;
  OutputOptions output;
};

}  // namespace onnxfix
