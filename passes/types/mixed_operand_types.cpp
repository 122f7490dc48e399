#include <fmt/ranges.h>

#include "retype/operand_types.h"
#include "retype/retyping.h"
#include "rewrite/calls.h"

namespace onnxfix {
namespace {

using enum DataType;

int category(DataType type) { return is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

/// As PyTorch promotes: a constant scalar counts only if the tensors can't hold it. A list of one is a tensor there,
/// unless `lists_are_scalars`.
std::optional<DataType> promoted_type(const Node& node, const OperandGroup& group, bool lists_are_scalars,
                                      Analysis& analysis) {
  // What is put into a tensor, or only describes it, takes that tensor's type.
  const bool first_leads = node.is_any_of({"Pad", "Scatter", "ScatterElements", "ScatterND", "DequantizeLinear"});
  std::optional<DataType> common = boolean;
  std::vector<Tensor> weak;
  for (size_t i = 0; i < group.inputs.size() && common; ++i) {
    const auto constant = analysis.constant(*node.input(group.inputs[i]));
    const bool is_scalar = constant && constant->size() == 1 && (constant->shape().empty() || lists_are_scalars);
    if (constant && (first_leads ? i > 0 : is_scalar))
      weak.push_back(*constant);
    else
      common = promote(*common, group.types[i]);
  }
  const bool all_weak = weak.size() == group.inputs.size();
  for (const Tensor& constant : weak) {
    if (!common) break;
    const bool adopts = !all_weak && (first_leads || category(constant.type()) <= category(*common));
    if (adopts && survives(constant, *common)) continue;
    const bool as_float = !all_weak && constant.type() == float64 && survives(constant, float32) &&
                          !(node.output() && expected_type(*node.output(), analysis) == float64);
    common = promote(*common, as_float ? float32 : constant.type());
  }
  return common;
}

/// Where the file says what the result is to be, that settles what promotion leaves open.
std::optional<DataType> common_type(const Node& node, const OperandGroup& group, Analysis& analysis) {
  const auto common = promoted_type(node, group, false, analysis);
  if (!common || !group.binds_output || !node.output()) return common;
  const auto declared = declared_element(*node.output(), *common, analysis);
  // Computing in the narrow type and widening the result would lose what the wide type is there for.
  const bool is_wider = declared && category(*declared) == category(*common) && holds_all(*declared, *common);
  if (is_wider && (group.has(*declared) || is_float(*declared)) && group.parameter->allows(*declared)) return declared;
  // Some exporters write a Python number as a list of one.
  const auto narrow = promoted_type(node, group, true, analysis);
  return narrow && narrow == (declared ? declared : expected_type(*node.output(), analysis)) ? narrow : common;
}

/// Types in a function are known only for one call.
void specialise_call(Node& call, Rewriter& rewriter) {
  const auto& conflict = rewriter.analysis.conflict(call);
  if (!conflict || !(conflict->contains("it mixes tensor(") || conflict->contains("can't be tensor("))) return;
  // What is wrong whatever the call is repaired within the function.
  const auto is_faulty = [&](const Node* node) { return rewriter.analysis.conflict(*node).has_value(); };
  if (std::ranges::any_of(nodes_within(*rewriter.model.find_function(call.op())->body), is_faulty)) return;
  rewriter
      .report(call, "this call's types don't suit {}, so it gets its own copy of the nodes: {}", call.op(), *conflict)
      .fix([&] { inline_call(call, rewriter); });
}

void promote_operands(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  if (analysis.conflict(node) && can_inline(node)) return specialise_call(node, rewriter);
  for (const OperandGroup& group : faulty_groups(node, analysis)) {
    if (!group.is_mixed() || (group.fixed_type() && !group.is_allowed())) continue;
    const auto common = common_type(node, group, analysis);
    if (!common || (group.is_allowed() && !group.parameter->allows(*common))) continue;

    const auto expected = group.binds_output && node.output() ? expected_type(*node.output(), analysis) : std::nullopt;
    Report report = rewriter.report(node, "{} mixes {}, which promote to {}", node.op(),
                                    fmt::join(std::set(std::from_range, group.types), " and "), *common);
    if (node.is("Div") && is_integer(*common) && !(expected && is_integer(*expected))) {
      const DataType real = expected && is_float(*expected) ? *expected : float32;
      report.help("its result isn't used as an integer, so the source may have meant true division")
          .guess(2, [&](size_t choice) { cast_group(node, group, choice == 0 ? real : *common, rewriter); });
    } else {
      report.fix([&] { cast_group(node, group, *common, rewriter); });
    }
    return;
  }
}

}  // namespace

extern const Rule mixed_operand_types{
    .name = "mixed-operand-types",
    .summary =
        "Operands that must have one element type have several: the source framework promoted them, and the "
        "exporter wrote no Cast.",
    .symptom = "Type parameter (T) of Optype (Mul) bound to different types (tensor(float) and tensor(int64) in node",
    .remedy =
        "Cast them as PyTorch would: bool < integer < float, and the wider wins. A constant scalar takes the tensor's "
        "type if it fits, unless the result is declared wider. A Div of integers is only a guess, unless its result is "
        "used as an integer.",
    .meaning = Meaning::supplied,
    .on_node = promote_operands};

}  // namespace onnxfix
