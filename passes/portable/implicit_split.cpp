#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void spell_out_sizes(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || node.input(1) || node.attributes().has("split") || rewriter.analysis.conflict(node)) return;
  const auto length = rewriter.analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
  const int64_t count = std::ssize(node.outputs());
  if (!length || count == 0 || node.attributes().get<int64_t>("num_outputs", count) != count) return;
  // From opset 18 on the parts may be uneven, and then the last is the small one.
  Ints sizes(node.outputs().size(), *length / count + (*length % count == 0 ? 0 : 1));
  sizes.back() = *length - sizes.front() * (count - 1);
  if (sizes.back() < 0 || (node.opset() < 18 && *length % count != 0)) return;
  rewriter.report(node, "its sizes, {}, are left out", to_string(sizes)).fix([&] {
    if (node.opset() < 13) return node.set_attribute("split", sizes);
    node.erase_attribute("num_outputs");
    node.set_input(1, &rewriter.before(node).ints(sizes));
  });
}

}  // namespace

extern const Rule implicit_split{
    .name = "implicit-split",
    .summary =
        "A Split into equal parts leaves out their sizes. The standard allows that, but several runtimes need them.",
    .symptom = "Unsupported default attribute `split`",
    .remedy = "Write them out, if the length of the axis is known.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Split"},
    .on_node = spell_out_sizes};

}  // namespace onnxfix
