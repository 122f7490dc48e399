#pragma once

// Watches the rules at work, for whoever writes one. The variable ONNXFIX_DEBUG holds any of these, with commas:
//
//   check      After each fix, throws InternalError if it broke an invariant of the IR. Every test sets this.
//   log        Prints each fix to the standard error.
//   dump=DIR   Writes the model to DIR as text, before the first fix and after each.

#include <set>

#include "ir/invariants.h"
#include "rewrite/finding.h"

namespace onnxfix {

class DebugMode {
 public:
  /// Throws UsageError if the variable has another word.
  explicit DebugMode(const Model& model);

  void after_fix(const Finding& finding);
  /// Checks what `after_fix` has put off.
  void after_sweep();

 private:
  void check();
  void dump(std::string_view label);

  const Model& model_;
  bool checks_ = false;
  bool logs_ = false;
  std::string dump_folder_;

  /// The invariants that were broken at the last check. A broken file may come with some.
  std::map<Invariant, std::string> broken_;
  /// The rules that have fixed something since then.
  std::set<std::string> unchecked_rules_;
  size_t dump_count_ = 0;
};

}  // namespace onnxfix
