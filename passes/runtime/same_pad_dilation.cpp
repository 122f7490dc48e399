// SAME padding only says how much to pad, so the same can be said with `pads`. With a stride of 1:
//
//   Conv<auto_pad = "SAME_UPPER", kernel_shape = [3], dilations = [2]>      becomes      Conv<pads = [2, 2], ...>
//
// With a larger stride the pads depend on the input's size, and may have to be computed at run time.

#include "legalize/lowering.h"
#include "legalize/shorthand.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

struct SamePadding {
  /// How far the dilated kernel reaches beyond its first element, on each spatial axis.
  Ints reach;
  Ints strides;
  bool odd_one_first;

  SamePadding(const Node& node, Analysis& analysis)
      : reach(node.attributes().get<Ints>("dilations")),
        strides(node.attributes().get<Ints>("strides", Ints(reach.size(), 1))),
        odd_one_first(node.attributes().get<std::string>("auto_pad") == "SAME_LOWER") {
    const Ints kernel = node.attributes().get<Ints>("kernel_shape", {});
    const Value* weights = node.input(node.is("QLinearConv") ? 3 : 1);
    require(weights && strides.size() == reach.size(), "it is malformed");
    for (size_t i = 0; i < reach.size(); ++i) {
      const int64_t size =
          i < kernel.size() ? kernel[i] : analysis.type(*weights).size(static_cast<int64_t>(i) + 2).value_or(0);
      require(std::min({size, reach[i], strides[i]}) > 0 && std::max(size, reach[i]) < slice_end,
              "its kernel is unknown");
      reach[i] *= size - 1;
    }
  }

  /// Nothing if they depend on a size that isn't known.
  std::optional<Ints> pads(const Type& input) const {
    Ints pads(2 * reach.size());
    for (size_t i = 0; i < reach.size(); ++i) {
      const auto size = strides[i] == 1 ? 1 : input.size(static_cast<int64_t>(i) + 2);
      if (!size) return std::nullopt;
      const int64_t total = std::max<int64_t>(reach[i] - (*size - 1) % strides[i], 0);
      pads[i] = (total + (odd_one_first ? 1 : 0)) / 2;
      pads[i + reach.size()] = total - pads[i];
    }
    return pads;
  }

  Operands pad_at_run_time(Sketch& s) const {
    if (!s.original.is("Conv")) s.decline("its pads depend on the size of its input");
    const auto for_all_axes = [&](Ints numbers, int64_t first_two) {
      numbers.insert(numbers.begin(), 2, first_two);
      return &s.ints(numbers);
    };
    Value& zero = s.scalar(DataType::int64, 0);
    Value& last = s("Sub", {s("Shape", {s.input(0)}), s.like(zero, 1)});
    Value& total = s("Max", {s("Sub", {for_all_axes(reach, 0), s("Mod", {last, for_all_axes(strides, 1)})}), zero});
    Value& half = s("Div", {total, s.like(zero, 2)});
    Operands sides{half, s("Sub", {total, half})};
    if (odd_one_first) std::swap(sides[0], sides[1]);
    Operands inputs(s.inputs().begin(), s.inputs().end());
    inputs[0] = s("Pad", {s.input(0), concatenated(s, sides, 0)});
    Attributes attributes = s.attributes;
    attributes.erase("auto_pad");
    return {s("Conv", inputs, attributes)};
  }
};

void spell_out_pads(Node& node, Rewriter& rewriter) {
  const Ints dilations = node.attributes().get<Ints>("dilations", {});
  const bool is_dilated = std::ranges::any_of(dilations, [](int64_t dilation) { return dilation > 1; });
  if (!is_dilated || !node.input(0) || !node.attributes().get<std::string>("auto_pad", "").starts_with("SAME")) return;
  const SamePadding same(node, rewriter.analysis);
  Report report =
      rewriter.report(node, "{} has no SAME padding with dilations {}", rewriter.target.name, to_string(dilations));
  report.severity_by_target();
  if (const auto pads = same.pads(rewriter.analysis.type(*node.input(0)))) {
    report.fix([&] {
      node.erase_attribute("auto_pad");
      node.set_attribute("pads", *pads);
    });
  } else if (const auto padded = redraw(node, rewriter.analysis, [&](Sketch& s) { return same.pad_at_run_time(s); })) {
    report.fix([&] { padded->replace(node, rewriter); });
  } else {
    report.help(
        "with strides the pads depend on the input's size: fix that with --set-shape, or use --opset 12 with --target "
        "onnxruntime");
  }
}

}  // namespace

extern const Rule same_pad_dilation{
    .name = "same-pad-dilation",
    .summary = "A convolution has auto_pad SAME and dilations above 1, which onnxruntime doesn't take together.",
    .symptom = "Dilation not supported for AutoPadType::SAME_UPPER or AutoPadType::SAME_LOWER.",
    .remedy =
        "Write out the pads for the dilated kernel. With a stride above 1 on an axis of unknown size, work them out "
        "from the shape at run time.",
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Conv", "ConvInteger", "QLinearConv", "com.microsoft.FusedConv"},
    .on_node = spell_out_pads};

}  // namespace onnxfix
