#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/rule.h"

namespace onnxfix {

/// The rules' own documentation, and that of the two failures that come from no rule.
class Manual {
 public:
  explicit Manual(Rules rules);

  /// A line for each rule.
  std::string index() const;
  /// docs/rules.md
  std::string markdown() const;
  /// The page of a rule, or of those whose symptoms an error message resembles. Nothing if it resembles none.
  /// Throws UsageError on a single word that names no rule.
  std::optional<std::string> explain(std::string_view subject) const;

 private:
  /// By name.
  std::vector<const Rule*> entries_;
};

}  // namespace onnxfix
