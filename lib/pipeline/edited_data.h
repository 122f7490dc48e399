#pragma once

#include "pipeline/job.h"
#include "verify/edits.h"

namespace onnxfix {

/// The user's data for a model whose interface is edited. It may be for either side of the edits: test data from the
/// source framework is for the original, and is then converted as the ports are.
struct EditedData {
  /// `asked` has all the edits, also those that an earlier run has made. Throws FileError or UsageError.
  EditedData(const EditedInterface& models, const DataOptions& data, const Conversions& asked);

  /// What is known about the original's inputs.
  InputOptions before;
  TrialOptions after;
  /// What of the data could not be used.
  Strings notes;
  /// Set if an earlier run has made the edits and the data is for the model before that. It says what doesn't fit.
  std::optional<std::string> outdated;
};

}  // namespace onnxfix
