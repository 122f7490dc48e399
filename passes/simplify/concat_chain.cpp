//   t = Concat<axis = 1>(a, b)   y = Concat<axis = 1>(t, c)      becomes      y = Concat<axis = 1>(a, b, c)

#include "simplify/patterns.h"

namespace onnxfix {
namespace {

int64_t concat_axis(const Node& concat, Analysis& analysis) {
  const auto axis = concat.attributes().get<int64_t>("axis", 1);
  return axis < 0 ? axis + analysis.type(*concat.output()).rank().value_or(0) : axis;
}

/// Whether the value's one reader is a Concat along the same axis, which will take its operands in.
bool joins_its_reader(const Value* value, Rewriter& rewriter) {
  const Node* inner = made_only_by(value, {"Concat"}, rewriter);
  const Node* outer = inner ? value->uses()[0].node : nullptr;
  return outer && outer->is("Concat") && outer->output() && is_sound(*outer, rewriter) &&
         concat_axis(*inner, rewriter.analysis) == concat_axis(*outer, rewriter.analysis);
}

void merge_concats(Node& node, Rewriter& rewriter) {
  const auto is_inner = [&](const Value* value) { return joins_its_reader(value, rewriter); };
  // The last Concat of a chain takes in all of it at once.
  if (is_inner(node.output()) || std::ranges::none_of(node.inputs(), is_inner)) return;
  Operands parts;
  std::vector<Value*> stack(node.inputs().rbegin(), node.inputs().rend());
  while (!stack.empty()) {
    Value* part = stack.back();
    stack.pop_back();
    if (is_inner(part)) {
      stack.insert(stack.end(), part->producer()->inputs().rbegin(), part->producer()->inputs().rend());
    } else {
      parts.emplace_back(part);
    }
  }
  rewriter.report(node, "it can join all {} parts at once", parts.size()).fix([&] {
    rewriter.replace(node, {rewriter.before(node)("Concat", parts, node.attributes())});
  });
}

}  // namespace

extern const Rule concat_chain{.name = "concat-chain",
                               .summary = "A Concat is read only by another along the same axis.",
                               .remedy = "Write one Concat of all the parts.",
                               .phase = Phase::simplification,
                               .severity = Severity::warning,
                               .wanted = wants_simplifying,
                               .opt_in = OptIn::by_target,
                               .ops = {"Concat"},
                               .on_node = merge_concats};

}  // namespace onnxfix
