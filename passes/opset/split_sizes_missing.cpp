#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void count_outputs(Node& node, Rewriter& rewriter) {
  if (node.opset() < 18 || !node.input(0) || node.outputs().empty()) return;
  const bool has_sizes = node.input(1) || node.attributes().has("split");
  const auto count = std::ssize(node.outputs());
  if (!has_sizes && !node.attributes().has("num_outputs")) {
    // No version of Split makes unequal parts without being told to.
    const auto size = rewriter.analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
    rewriter.report(node, "Split has neither 'split' nor 'num_outputs', and {} outputs", count)
        .meaning(size.value_or(0) % count == 0 ? Meaning::preserved : Meaning::supplied)
        .fix([&] { node.set_attribute("num_outputs", count); });
  } else if (has_sizes && node.attributes().optional<int64_t>("num_outputs") == count) {
    rewriter.report(node, "Split has 'num_outputs' as well as its sizes").fix([&] {
      node.erase_attribute("num_outputs");
    });
  }
}

}  // namespace

extern const Rule split_sizes_missing{
    .name = "split-sizes-missing",
    .summary = "From opset 18 on, Split needs either its sizes or 'num_outputs', and not both.",
    .symptom =
        "Neither 'split' input nor 'num_outputs' attribute has been given\n"
        "Both 'split' input and 'num_outputs' attribute were given",
    .remedy = "Set 'num_outputs' to the number of outputs, unused ones included, or remove it beside the sizes.",
    .ops = {"Split"},
    .handles_references = true,
    .on_node = count_outputs};

}  // namespace onnxfix
