#pragma once

// Which runtime the rules work for.

#include "rewrite/request.h"
#include "target/target.h"

namespace onnxfix {

/// The target that the user named, or else onnxruntime, where nearly every model ends up.
inline const Target& target_in_force(const Request& request) {
  return request.target ? *request.target : default_target();
}

/// What a named target can't take is an error. For the default one it is a warning, unless an exact local fix exists.
inline bool names_target(const Request& request) { return request.target != nullptr; }

/// Whether an opt-in rule is on, because the target needs it or --select names it. For `Rule::wanted`.
inline bool opts_into(const Request& request, std::string_view rule) {
  return target_in_force(request).needs(rule) || std::ranges::contains(request.select, rule);
}

}  // namespace onnxfix
