#include "retype/operand_types.h"

namespace onnxfix {
namespace {

void cast_result(Graph& body, size_t index, DataType type, Rewriter& rewriter) {
  if (rewriter.analysis.element(*body.outputs()[index]) != type) rewriter.supply(*body.outputs()[index]);
  cast_use({&body.sink(), index}, type, rewriter);
}

void match_carried(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const bool is_loop = node.is("Loop");
  if (node.subgraphs().size() != 1 || (!is_loop && node.opset() < 9)) return;
  Graph& body = *node.subgraphs().front();
  if (body.inputs().size() != node.inputs().size() || body.outputs().empty()) return;

  const DataType condition = analysis.element(*body.outputs()[0]);
  if (is_loop && is_integer(condition)) {
    rewriter.report(node, "its body gives the condition as {}, not bool", condition).fix([&] {
      cast_result(body, 0, DataType::boolean, rewriter);
    });
  }
  const int64_t scanned = is_loop ? 0 : node.attributes().get<int64_t>("num_scan_inputs");
  for (size_t input = is_loop ? 2 : 0; scanned >= 0 && std::cmp_less(input, std::ssize(node.inputs()) - scanned);
       ++input) {
    const size_t output = is_loop ? input - 1 : input;
    if (!node.input(input) || output >= body.outputs().size()) continue;
    const Type initial = analysis.type(*node.input(input));
    const Type next = analysis.type(*body.outputs()[output]);
    if (!initial.is_tensor() || !next.is_tensor() || initial.element == next.element) continue;
    const auto type = promote(initial.element, next.element);
    if (!type) continue;
    Value& carried = *body.inputs()[input];
    Report report = rewriter.report(node, "'{}' starts as {} and comes back as {}, so it is carried as {}",
                                    carried.name, initial.element, next.element, *type);
    const bool has_integers = !is_float(initial.element) || !is_float(next.element);
    if (is_float(*type) && has_integers &&
        std::ranges::any_of(carried.uses(), [](const Use& use) { return use.node->is("Div"); })) {
      report.unsafe().help("the body divides it, which may be meant to drop the fraction");
    }
    report.fix([&] {
      cast_result(body, output, *type, rewriter);
      cast_use({&node, input}, *type, rewriter);
      for (Annotation* annotation :
           {carried.annotation ? &*carried.annotation : nullptr, &body.output_annotation(output)}) {
        if (annotation && annotation->type.is_tensor()) annotation->type.element = *type;
      }
    });
    return;  // The body's other types may follow.
  }
}

}  // namespace

extern const Rule loop_carried_type{
    .name = "loop-carried-type",
    .summary =
        "A value that a Loop or Scan carries comes back from the body with another element type, as a sum that "
        "starts at the integer 0 does.",
    .symptom = "Type Error: Type (tensor(float)) of output arg (y) of node (Loop) does not match expected type",
    .remedy = "Carry it in the type to which both promote. That is unsafe if the body would no longer divide integers.",
    .meaning = Meaning::supplied,
    .ops = {"Loop", "Scan"},
    .on_node = match_carried};

}  // namespace onnxfix
