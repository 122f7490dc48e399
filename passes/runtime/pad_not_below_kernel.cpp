#include <limits>

#include "legalize/lowering.h"
#include "legalize/pool_window.h"
#include "legalize/shorthand.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Pads of the spatial axes as those of all axes.
Ints for_all_axes(Ints pads) {
  pads.insert(pads.begin() + std::ssize(pads) / 2, 2, 0);
  pads.insert(pads.begin(), 2, 0);
  return pads;
}

double never_largest(DataType type) {
  if (is_float(type)) return -std::numeric_limits<double>::infinity();
  return is_unsigned(type) ? 0 : std::numeric_limits<int8_t>::min();
}

Operands pad_first(Sketch& s) {
  Value& x = s.input(0);
  const PoolWindow window(s, x, s.attributes);
  Attributes attributes = s.attributes;
  for (const char* name : {"pads", "ceil_mode", "count_include_pad"}) attributes.erase(name);
  const auto pool = [&](Value& input, const Ints& pads, double filler) -> Value& {
    // onnxruntime would fold a Pad of zeros back into the pool, and fail again. A Concat keeps them apart.
    Value* wider = &padded(s, input, for_all_axes(pads), filler);
    if (filler == 0) wider = &s("Concat", {wider}, {{"axis", int64_t{1}}});
    return s(s.original.op(), {wider}, attributes);
  };
  if (window.drops_one) s.decline("with ceil_mode its last window starts in the padding");
  if (s.original.is("MaxPool")) return {pool(x, window.pads_for_floor, never_largest(s.element(x)))};
  Value& y = pool(x, window.pads_for_floor, 0);
  const bool counts_pads = s.attributes.flag("count_include_pad");
  if (s.original.is("LpPool") || (counts_pads && window.pads == window.pads_for_floor)) return {y};
  if (counts_pads) s.decline("with ceil_mode its last window reaches beyond the padding");
  // The share of each window that lies on the input. A window that has none gives 0.
  Value& share = pool(s("Expand", {s.like(x, 1), s("Shape", {x})}), window.pads_for_floor, 0);
  return {s("Div", {y, s("Max", {share, s.like(x, 0.5 / static_cast<double>(element_count(window.kernel)))})})};
}

void move_pads_out(Node& node, Rewriter& rewriter) {
  const Ints kernel = node.attributes().get<Ints>("kernel_shape", {});
  const Ints pads = node.attributes().get<Ints>("pads", {});
  bool too_wide = false;
  for (size_t i = 0; i < pads.size() && pads.size() == 2 * kernel.size(); ++i)
    too_wide |= pads[i] >= kernel[i % kernel.size()];
  if (!too_wide || node.attributes().get<std::string>("auto_pad", "NOTSET") != "NOTSET") return;
  Report report = rewriter.report(node, "{} takes no pads {} with a kernel of {}", rewriter.target.name,
                                  to_string(pads), to_string(kernel));
  report.severity_by_target();
  if (const auto lowered = redraw(node, rewriter.analysis, pad_first)) {
    report.fix([&] { lowered->replace(node, rewriter); });
  } else {
    report.help("its input can't be padded instead, not even for --target onnxruntime: {}", lowered.error());
  }
}

}  // namespace

extern const Rule pad_not_below_kernel{
    .name = "pad-not-below-kernel",
    .summary = "A pool has a pad as large as its kernel. The standard allows that, and onnxruntime doesn't.",
    .symptom = "Pad should be smaller than kernel.",
    .remedy = "Pad the input instead: with -inf for MaxPool, and with zeros for the others.",
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"AveragePool", "LpPool", "MaxPool"},
    .on_node = move_pads_out};

}  // namespace onnxfix
