#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool declares_short_last_part(const Node& node, int64_t size) {
  const Value* last = node.outputs().back();
  const auto count = std::ssize(node.outputs());
  const int64_t part = (size + count - 1) / count;
  return last && declared_type(*last).size(node.attributes().get<int64_t>("axis", 0)) == size - part * (count - 1);
}

void count_outputs(Node& node, Rewriter& rewriter) {
  if (node.opset() < 18 || !node.input(0) || node.outputs().empty()) return;
  const bool has_sizes = node.input(1) || node.attributes().has("split");
  const auto count = std::ssize(node.outputs());
  if (!has_sizes && !node.attributes().has("num_outputs")) {
    // No version of Split makes unequal parts without being told to.
    const auto size = rewriter.analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
    const int64_t rest = size.value_or(0) % count;
    Report report = rewriter.report(node, "Split has neither 'split' nor 'num_outputs', and {} outputs", count);
    // 'num_outputs' cuts 7 into 3, 3 and 1, as torch.chunk does. NumPy's array_split gives 3, 2 and 2.
    if (rest != 0 && rest != count - 1 && !declares_short_last_part(node, *size)) {
      report.unsafe().help("{} doesn't divide evenly, and frameworks share out the rest in different ways", *size);
    }
    report.meaning(rest == 0 ? Meaning::preserved : Meaning::supplied).fix([&] {
      node.set_attribute("num_outputs", count);
    });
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
    .remedy =
        "Set 'num_outputs' to the number of outputs, unused ones included, or remove it beside the sizes. Unequal "
        "parts are a guess, unless the declared size of the last bears them out.",
    .ops = {"Split"},
    .handles_references = true,
    .on_node = count_outputs};

}  // namespace onnxfix
