// With x of int32:
//
//   t = Cast<to = int64>(x)   y = Cast<to = float>(t)      becomes      y = Cast<to = float>(x)

#include "simplify/patterns.h"

namespace onnxfix {
namespace {

/// Strings and the smallest types have rules of their own for rounding, so a detour through another type may matter.
bool is_ordinary_type(DataType type) {
  return type == DataType::boolean || (is_integer(type) && bit_width(type) >= 8) ||
         (is_float(type) && bit_width(type) >= 16);
}

/// Integers wrap around where floats don't, so the type in between must be of the first one's kind.
bool loses_nothing(DataType from, DataType to) {
  return from == DataType::boolean || (is_float(from) == is_float(to) && holds_all(to, from));
}

void merge_casts(Node& node, Rewriter& rewriter) {
  const Node* first = made_by(node.input(0), {"Cast"}, rewriter);
  if (!first || !node.output() || !is_sound(node, rewriter)) return;
  Value& source = *first->input(0);
  Analysis& analysis = rewriter.analysis;
  const std::array types{analysis.element(source), analysis.element(*first->output()),
                         analysis.element(*node.output())};
  if (!std::ranges::all_of(types, is_ordinary_type) || !loses_nothing(types[0], types[1])) return;
  // If others read the first node's result too, that node stays, and only a pair that cancels out is a gain.
  const bool cancels = types[0] == types[2];
  if (!cancels && first->output()->uses().size() > 1) return;
  rewriter.report(node, "the detour from {} through {} changes nothing", types[0], types[1]).fix([&] {
    if (cancels) return bypass(node, source, rewriter);
    rewriter.replace(node, {rewriter.before(node)("Cast", {source}, node.attributes())});
  });
}

}  // namespace

extern const Rule cast_chain{
    .name = "cast-chain",
    .summary = "A Cast follows one that loses nothing.",
    .remedy = "Cast the first operand directly. A detour through a narrower type stays, since it rounds.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Cast"},
    .on_node = merge_casts};

}  // namespace onnxfix
