#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Ends a finding by giving the model an IR version, or with what in the model needs a later one.
/// Going down drops the metadata that the version has no fields for.
void restamp(Report report, int64_t version, Rewriter& rewriter);

}  // namespace onnxfix
