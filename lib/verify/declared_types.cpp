#include "verify/declared_types.h"

#include "analysis/claims.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// What the original declares, by the values of the result and by their names.
class OldClaims {
 public:
  explicit OldClaims(const Lineage& lineage) {
    for (const Claim& old : claims_of(lineage.original)) {
      by_value_.emplace(lineage.in_result(old.value), &old.declared);
      by_name_.emplace(old.value.name, &old.declared);
    }
  }

  /// Whether the original already said all of the claim that the run has shown to be false.
  bool excuse(const Claim& claim, const Type& seen) const {
    const bool has_false_element = contradicts(claim.declared.without_shapes(), seen);
    const bool has_false_shape = contradicts(Type::tensor(seen.element, claim.declared.dims), seen);
    const auto says_the_same = [&](const auto& old) {
      return (!has_false_element || old.second->element == claim.declared.element) &&
             (!has_false_shape || old.second->dims == claim.declared.dims);
    };
    const auto any_in = [&](const auto& range) { return std::any_of(range.first, range.second, says_the_same); };
    return any_in(by_value_.equal_range(&claim.value)) || any_in(by_name_.equal_range(claim.value.name));
  }

 private:
  std::unordered_multimap<const Value*, const Type*> by_value_;
  std::unordered_multimap<std::string_view, const Type*> by_name_;
};

}  // namespace

StageResult check_declared_types(const Subject& subject, const std::deque<RunTrace>& traces, Verification& record) {
  bool has_noted = false;
  std::optional<OldClaims> old_claims;
  for (const Claim& claim : claims_of(subject.lineage.result)) {
    // The caller is free to feed an optional or a sequence in a form that doesn't show its whole type.
    if (claim.role == Claim::Role::model_input || !claim.declared.is_tensor()) continue;
    for (const RunTrace& trace : traces) {
      const Type* seen = trace.type(claim.value);
      if (!seen || !seen->is_tensor() || !contradicts(claim.declared, *seen)) continue;
      const std::string text =
          fmt::format("'{}' is declared as {}, but a run gives {}", claim.value.name, claim.declared, *seen);
      if (!old_claims) old_claims.emplace(subject.lineage);
      if (!old_claims->excuse(claim, *seen)) return Objection{Verdict::differs, text, subject.all_fixes()};
      if (!std::exchange(has_noted, true)) record.notes.push_back(text);
      break;
    }
  }
  return std::nullopt;
}

}  // namespace onnxfix
