#pragma once

// Reading targets: the built-in ones from targets/, and the user's own. Everything here throws UsageError.

#include <string>

#include "target/target.h"

namespace onnxfix {

/// From "NAME", "NAME@VERSION" or the path of a file. A file may ask for any of `rules`.
Target load_target(const std::string& name_or_path, const Strings& rules);

/// Adds an op, a whole domain ("com.microsoft.*") or an element type to what a target lacks.
void add_lack(Lacks& lacks, const std::string& op_or_type);

}  // namespace onnxfix
