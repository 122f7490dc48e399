#include "verify/declared_types.h"

#include "analysis/claims.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// Whether the original said of this value what is false of it now.
bool is_inherited(const Lineage& lineage, const Claim& claim) {
  return std::ranges::any_of(claims_of(lineage.original), [&](const Claim& old) {
    const bool is_same_value = lineage.in_result(old.value) == &claim.value || old.value.name == claim.value.name;
    return is_same_value && old.declared.dims == claim.declared.dims;
  });
}

}  // namespace

StageResult check_declared_types(const Subject& subject, const std::deque<RunTrace>& traces, Verification& record) {
  bool has_noted = false;
  for (const Claim& claim : claims_of(subject.lineage.result)) {
    // The caller is free to feed an optional or a sequence in a form that doesn't show its whole type.
    if (claim.role == Claim::Role::model_input || !claim.declared.is_tensor()) continue;
    for (const RunTrace& trace : traces) {
      const Type* seen = trace.type(claim.value);
      if (!seen || !seen->is_tensor() || !contradicts(claim.declared, *seen)) continue;
      const std::string text =
          fmt::format("'{}' is declared as {}, but a run gives {}", claim.value.name, claim.declared, *seen);
      if (!is_inherited(subject.lineage, claim)) return Objection{Verdict::differs, text, subject.all_fixes()};
      if (!std::exchange(has_noted, true)) record.notes.push_back(text);
      break;
    }
  }
  return std::nullopt;
}

}  // namespace onnxfix
