#pragma once

// Shows that the edits of the interface did what the user asked for, and nothing else. The edited model is then the
// original against which all further changes are verified.
//
//   1. Its inputs and outputs are those that the options call for (port_map.h).
//   2. What lies between a port and the value that it stands for runs, and must convert as the options say. A bound
//      input must come out as its constant.
//   3. All other nodes and weights that the outputs need are the very same as before.
//
// None of this runs the model itself, so a broken one can be edited too. edit_runs.h has the checks that do.

#include "verify/port_map.h"
#include "verify/subject.h"

namespace onnxfix {

struct EditedInterface {
  const Model& before;
  /// Nodes and values have the ids that they had before.
  const Model& after;
  /// With the pending edits.
  const Conversions& conversions;
};

StageResult check_edits(const EditedInterface& models);

}  // namespace onnxfix
