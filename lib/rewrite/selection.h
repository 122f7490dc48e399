#pragma once

#include <map>
#include <set>

#include "ir/tensor.h"

namespace onnxfix {

/// Which rules may fix what they find.
struct Selection {
  /// If not empty, only these rules fix anything, beside the conversions that the user asked for.
  Strings select;
  Strings skip;
  bool unsafe = false;

  /// The unsafe fixes that a search with test data is trying, each with the alternative to take.
  /// A key is the name of a rule, or the key of one finding.
  std::map<std::string, size_t> guesses;
  /// Set while test data is being searched with, so that rules report what only it could tell from a sound model.
  bool has_evidence = false;
  /// The keys of heuristic findings that the test data has shown to be false alarms.
  std::set<std::string> refuted;

  bool selects(std::string_view rule) const { return std::ranges::contains(select, rule); }
  bool skips(std::string_view rule) const { return std::ranges::contains(skip, rule); }
};

}  // namespace onnxfix
