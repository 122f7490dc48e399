#pragma once

// Nothing can be compared with a meaning that a fix supplies, but the file still says what it expects of the result:
//
//   g (float[1,1,4,6] x) => (float[1,1,4,3] y) { y = MaxPool<kernel_shape = [1,1,2,1], ...>(x) }
//
// If a fix reads that list as [2,1], then y is [1,1,2,6]. The declaration speaks against that reading, so the fix is
// only a guess.

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/analysis.h"
#include "rewrite/finding.h"

namespace onnxfix {

/// The values that depend on these, and these themselves.
std::unordered_set<const Value*> values_downstream(std::vector<const Value*> queue);

/// A declaration that a supplied meaning contradicts.
struct Objection {
  /// The position of the fix among those that were asked about.
  size_t fix;
  const Value* value;
  std::string reason;
};

/// The declared types of a model's outputs at one moment, so that a fix can't remove what speaks against it.
class DeclaredEvidence {
 public:
  explicit DeclaredEvidence(const Model& model);

  /// For each contradicted declaration, the last of the fixes that it depends on. Outputs count wherever they lie
  /// downstream. Inner annotations are often stale, and count only on a repaired node's own results.
  std::vector<Objection> objections(std::span<const Finding* const> fixes, const Model& model,
                                    Analysis& analysis) const;

 private:
  std::unordered_map<std::string, Type> outputs_;
};

}  // namespace onnxfix
