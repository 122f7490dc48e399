#include "type_fixes.h"

namespace onnxfix {
namespace {

using enum DataType;

void use_logic(Node& node, const char* op, Rewriter& rewriter) {
  Report report = rewriter.report(node, "{} on booleans is {}", node.op(), op);
  const auto declared = node.output() ? declared_element(*node.output(), boolean, rewriter.analysis) : std::nullopt;
  if (node.is("Add") && declared.value_or(boolean) != boolean) {
    report.unsafe().help("its result is declared as {}, so the source may have meant to count", *declared);
  }
  report.meaning(Meaning::preserved).fix([&] {
    Emitter emit = rewriter.before(node);
    Value* result = node.input(0);
    for (Value* operand : node.inputs().subspan(1)) result = &emit(op, {result, operand}, node.attributes());
    rewriter.replace(node, {result});
  });
}

void select_by_mask(Node& node, Rewriter& rewriter) {
  Report report = rewriter.report(node, "the indices of Gather are a mask");
  if (rewriter.analysis.type(*node.input(1)).rank() != 1 || node.opset() < 9) {
    report.help("export the model with the mask's nonzero() as the index");
    return;
  }
  report.help("x[mask] selects where the mask is true").guess(1, [&](size_t) {
    const Attributes axis{{"axis", node.attributes().get<int64_t>("axis", 0)}};
    rewriter.replace(node, {rewriter.before(node)("Compress", {node.input(0), node.input(1)}, axis)});
  });
}

void replace_arithmetic(Node& node, Rewriter& rewriter) {
  for (const OperandGroup& group : faulty_groups(node, rewriter.analysis)) {
    if (group.is_mixed() || !group.has(boolean)) continue;
    if (node.is_any_of({"Add", "Max"})) return use_logic(node, "Or", rewriter);
    if (node.is_any_of({"Mul", "Min"})) return use_logic(node, "And", rewriter);
    if (node.is("Gather")) return select_by_mask(node, rewriter);
    if (node.is_any_of({"CumSum", "ReduceSum", "ReduceProd"}) && group.inputs[0] == 0) {
      rewriter.report(node, "{} on booleans counts in int64", node.op()).fix([&] {
        cast_group(node, group, int64, rewriter);
      });
      return;
    }
    if ((traits_of(node).only_selects() || node.is("Abs")) && group.inputs[0] == 0) {
      const DataType wide = group.parameter->allows(int32) ? int32 : float32;
      rewriter.report(node, "{} doesn't take booleans, and is computed in {}", node.op(), wide).fix([&] {
        cast_group(node, group, wide, rewriter);
        if (group.binds_output) cast_result_back(node, boolean, rewriter);
      });
      return;
    }
  }
}

}  // namespace

extern const Rule bool_arithmetic{
    .name = "bool-arithmetic",
    .summary = "An op that takes only numbers is given booleans, as PyTorch allows.",
    .symptom = "Type 'tensor(bool)' of input parameter (x) of operator (CumSum) in node (y) is invalid",
    .remedy =
        "Add is Or, as a guess if the result is declared as a number, and Mul is And. Sums count in int64. Comparisons "
        "go through integers. A mask in place of "
        "Gather's indices becomes Compress, as a guess.",
    .meaning = Meaning::supplied,
    .on_node = replace_arithmetic};

}  // namespace onnxfix
