#include <array>

#include "legalize/frameworks/framework_ops.h"
#include "legalize/replacement.h"

namespace onnxfix {
namespace {

void lower_foreign(Node& node, Rewriter& rewriter) {
  if (!schema_versions(node.op()).empty() || rewriter.model.find_function(node.op())) return;
  if (const auto name = aten_name(node)) {
    // In a domain of its own the node is valid, and a runtime that has PyTorch at hand can run it.
    const bool valid = !canonical_domain(node.op().domain).empty();
    Report report = rewriter.report(node, "PyTorch's aten::{} is not an ONNX op", *name);
    report.severity(valid ? Severity::warning : Severity::error);
    if (const Drawing draw = aten_lowering(*name)) return fix_by_lowering(report, node, rewriter, draw);
    report.help("export the model again with a newer opset, and without the ATen fallback");
    return;
  }
  constexpr std::array domains{"", "ai.onnx.converters.tensorflow", "ai.onnx.contrib"};
  if (!std::ranges::contains(domains, canonical_domain(node.op().domain))) return;
  if (const Drawing draw = tensorflow_lowering(node.op().type)) {
    fix_by_lowering(rewriter.report(node, "TensorFlow's {} is not an ONNX op", node.op().type), node, rewriter, draw);
  }
}

}  // namespace

extern const Rule foreign_op{
    .name = "foreign-op",
    .summary = "The exporter copied an op of PyTorch (ATen) or TensorFlow into the graph as it was.",
    .symptom =
        "Fatal error: ATen is not a registered function/op\n"
        "No Op registered for Erfc with domain_version of 15",
    .remedy =
        "Write it in standard ops if it is one of the common ones, at a later opset if it takes that. A node with an "
        "operand or an attribute that the translation doesn't know is left as it is.",
    .meaning = Meaning::supplied,
    .on_node = lower_foreign};

}  // namespace onnxfix
