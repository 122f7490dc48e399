#include "base/text.h"
#include "exporters.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// MXNet wrote 0 for "unknown", so such a ConstantOfShape is not meant to be empty.
bool may_mean_unknown(const Value& value) {
  return value.producer() && value.producer()->is("ConstantOfShape") && is_from_mxnet(value.graph().model());
}

/// Having no elements is not enough: [3,0] and [2,0] join to [5,0]. PyTorch's empty tensor, [0], goes with any rank.
bool adds_nothing(const Type& type, int64_t axis) { return type.dims == Dims{0} || type.size(axis) == 0; }

void drop_empty_inputs(Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const int64_t axis = node.attributes().get<int64_t>("axis", 1);
  // The input that stays if all are empty.
  const auto substance = [&](const Value* input) {
    if (!input) return 0;
    const Type& type = analysis.type(*input);
    return type.dims == Dims{0} ? 1 : type.size(axis) == 0 ? 2 : 3;
  };
  const auto best = std::ranges::max_element(node.inputs(), {}, substance);
  if (best == node.inputs().end() || !*best) return;

  std::vector<Value*> kept;
  Strings dropped;
  for (Value* const& input : node.inputs()) {
    if (&input == &*best || (input && (may_mean_unknown(*input) || !adds_nothing(analysis.type(*input), axis)))) {
      kept.push_back(input);
    } else {
      dropped.push_back(input ? input->name : "");
    }
  }
  if (dropped.empty()) return;
  const bool invalid = analysis.conflict(node) || std::ranges::contains(dropped, "");
  rewriter
      .report(node, "dropped {}, which {} nothing on axis {}", quoted_list(dropped),
              dropped.size() > 1 ? "add" : "adds", axis)
      .severity(invalid ? Severity::error : Severity::warning)
      .fix([&] { node.set_inputs(kept); });
}

}  // namespace

extern const Rule empty_concat_input{
    .name = "empty-concat-input",
    .summary =
        "An input of Concat is blank or provably empty. That crashed old runtimes, and it still fails if the "
        "input has another rank or type than the rest.",
    .symptom =
        "All inputs to Concat must have same rank\n"
        "Type parameter (T) of Optype (Concat) bound to different types",
    .remedy = "Drop the input. One stays if all are empty, and so does an initializer that callers can override.",
    .ops = {"Concat"},
    .on_node = drop_empty_inputs};

}  // namespace onnxfix
