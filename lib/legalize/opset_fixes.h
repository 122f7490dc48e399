#pragma once

// What the rules that move a whole model to another opset share.

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Converts the model as one fix, or reports every node that stands in the way as an error.
/// `cause` starts the finding: "--opset asks for 11".
void convert_or_report(Rewriter& rewriter, std::string_view domain, int64_t opset, std::string_view cause);

/// For an opset beyond the target's range: converts the model if the user named a target, and otherwise warns.
void fit_to_target(Rewriter& rewriter, std::string_view domain, int64_t nearest);

/// Fixes a node that is written for the opset `from` by rewriting it alone. If that can't be done and `from` is
/// newer, or of a small domain like ai.onnx.ml, the rest of the model goes there. `defect` starts the finding.
void repair_form(Node& node, int64_t from, Rewriter& rewriter, std::string_view defect);

}  // namespace onnxfix
