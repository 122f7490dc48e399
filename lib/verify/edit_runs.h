#pragma once

// The checks of an edited interface that need a run of the model. See edits.h.

#include "verify/edits.h"

namespace onnxfix {

/// The original's values that are inputs after the edits, by their old names. It runs as far as the cut, on the given
/// inputs and made-up ones for the rest. Throws if it fails.
Feed values_at_cut(const EditedInterface& models, const InputOptions& options);

struct CutRun {
  StageResult objection;
  /// What the edited model ran on. Absent if either model didn't run.
  std::optional<Feed> feed;
};

/// A model that was cut at inner values runs on those of the original, and must give what the original makes of them.
/// The options are about the original's inputs.
CutRun run_through_cut(const EditedInterface& models, const InputOptions& options);

/// Runs the edited model, or if that fails its `repaired` form, to see that each output fits into its new type.
StageResult check_narrowed_outputs(const EditedInterface& models, const Model& repaired, const TrialOptions& options);

}  // namespace onnxfix
