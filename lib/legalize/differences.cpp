#include "legalize/differences.h"

#include <array>
#include <map>
#include <ranges>

#include "legalize/difference_rewrites.h"
#include "legalize/support.h"

namespace onnxfix {
namespace {

using enum Difference::Kind;

constexpr auto difference_table = std::to_array<Difference>({
    {"Attention", "`softcap` with a mask", "Caps the mask too", "Caps, then masks", reading, caps_masked_scores},
    {"Attention", "`is_causal` with one query and more new keys", "Doesn't mask", "Masks later keys", reading,
     masks_single_query, unmask_single_query},
    {"AveragePool com.microsoft.QLinearAveragePool", "`ceil_mode` and `count_include_pad`, before version 19",
     "Counts cells beyond the pads", "Doesn't count them", reading, averages_beyond_pads, count_cells_beyond_pads,
     nullptr, 19},
    {"AveragePool LpPool MaxPool", "`SAME` padding with dilations", "Pads as if undilated",
     "Gives ceil(length / stride) outputs", reading, pads_same_with_dilations},
    {"Conv ConvInteger QLinearConv com.microsoft.FusedConv", "`SAME` padding, stride at least 2 above the kernel",
     "May shift the windows by a negative pad", "Doesn't say, so onnxfix pads nothing", reading, pads_same_negatively},
    // A pool shifts in more cases than a convolution, so one can't stand in for the other.
    {"AveragePool LpPool MaxPool com.microsoft.QLinearAveragePool",
     "`SAME` padding, stride at least 2 above the kernel", "Shifts the windows by a negative pad",
     "Doesn't say, so onnxfix pads nothing", reading, pads_same_negatively},
    {"ConvTranspose", "`SAME` padding, stride above the kernel's reach", "Gives a shorter output",
     "Gives length × stride outputs", reading, spreads_past_kernel},
    {"MaxUnpool", "An `output_shape` that is larger than the attributes imply", "Counts the indices within it",
     "Counts them within the smaller shape, and pads", reading,
     [](const NodeFacts& facts) { return facts.node.input(2) != nullptr; }},
    {"NonZero", "Rank 0", "Gives the shape [1, N]", "Gives the shape [0, N]", reading, takes_scalar},
    {"QuantizeLinear", "float16", "Rounds toward zero", "Rounds to even", reading, takes_float16},
    {"ReduceLogSum ReduceLogSumExp", "Integers", "Rounds between the steps", "Doesn't say, so onnxfix rounds once",
     reading, takes_integers},
    {"Resize", "`align_corners`, and length × scale is a fraction", "Uses the rounded length",
     "Uses the fraction in its tests", reading, aligns_fractional_corners, scale_to_whole_lengths},
    {"Resize", "`nearest` with `half_pixel_symmetric` lands just between two choices", "May take the other cell",
     "Rounds the exact position", reading, lands_between_cells},
    {"Resize Upsample", "The scales aren't 1, but the shape stays, or with `antialias` one length", "Copies the input",
     "Samples by the scales", reading, resizes_to_same_shape, copy_instead_of_resizing},
    {"Resize", "`tf_crop_and_resize`, and a cropped axis keeps its length", "May copy the axis", "Samples by the `roi`",
     reading, crops_to_same_length},
    {"ai.onnx.ml.TreeEnsemble", "`post_transform` 1 and 2", "Takes them for logistic and softmax",
     "Takes them for softmax and logistic", reading, has_swapped_transform},
    {"ai.onnx.ml.TreeEnsembleClassifier", "Two classes, one score with no negative weights and no transform",
     "Scores -p and p, with the second class if p > 0",
     "Scores 1 - p and p in its reference, with the second class if p > 0.5", reading, scores_one_probability},
    {"ai.onnx.ml.TreeEnsembleClassifier", "Two classes, with votes for the second or two base values",
     "Drops or mixes scores, and may give the label 1", "Adds each, and takes the top class", reading,
     scores_both_classes},

    {"Clip Max Min Sign", "int64 beyond 32 bits", "Misorders numbers, so that 3000000000 is below 0", "Orders them",
     bug, takes_large_int64},
    {"ReduceMax ReduceMin", "int64 beyond 32 bits", "Misorders numbers", "Orders them", bug, takes_large_int64, nullptr,
     reduce_by_halves},
    {"Mod", "`fmod` on 64-bit integers beyond 53 bits", "Rounds them to doubles", "Is exact", bug, takes_large_fmod},
    {"Col2Im", "1 or 3 spatial axes", "Gives wrong or unset values for several channels", "Treats each channel alike",
     bug, folds_other_than_images},
    {"Gather", "Strings, along any axis but the last", "Copies one string of each slice", "Copies the whole slice", bug,
     gathers_slices_of_strings},
    {"STFT", "A complex signal", "Reads past the frame", "Reads each frame", bug, takes_complex_signal},

    {"ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare",
     "An empty input", "Ignores negative axes and `noop_with_empty_axes`", "Honours them", corner,
     reduces_empty_input_oddly},
    {"ReduceMax ReduceMin", "No integers to reduce", "Gives 0", "Gives the type's extreme", corner, takes_no_integers},
    {"ReduceMean", "Nothing to reduce", "Gives 0", "Leaves it undefined, so onnxfix gives NaN", corner, takes_nothing},
    {"Gemm MatMul MatMulInteger QLinearMatMul", "Empty operands", "Ignores `beta`, or leaves values unset",
     "Takes a sum of nothing for 0", corner, takes_nothing},
    {"MaxPool", "Indices of a uint8 window of zeros", "Points outside the window", "Points to its first cell", corner,
     locates_uint8_maxima},
    {"Pad", "`wrap` by more than the axis's length", "Leaves values unset", "Wraps again", corner, wraps_twice},
    {"ReverseSequence", "A length of 0", "Leaves values unset", "Copies", corner, reverses_nothing},
    {"SplitToSequence", "A scalar `split` above 1 with `keepdims=0`", "Fails, or drops the axis", "Ignores `keepdims`",
     corner, drops_axis_of_long_parts},

    {"Attention", "A boolean mask hides every key from a query", "Gives the mean of the values", "Gives NaN", followed},
    {"GridSample", "A coordinate that is not finite", "Reads the first edge", "Doesn't say", followed},
    {"Pow", "Integers past 53 bits, other than squares and cubes", "Rounds them to doubles", "Is exact", followed},
    {"OneHot", "A negative index, before version 11", "Counts from the end", "Turns no class on", followed},
    {"SplitToSequence", "A scalar `split` of 1 with `keepdims=0`, which is PyTorch's `unbind`", "Drops the axis",
     "Ignores `keepdims`", followed},
});

const Differences& differences_of(const Node& node) {
  static const auto by_op = [] {
    std::map<std::string, Differences> table;
    for (const Difference& difference : difference_table) {
      for (const std::string& op : difference.op_names()) table[op].push_back(&difference);
    }
    return table;
  }();
  static const Differences none;
  const auto found = by_op.find(format_as(node.op()));
  return found == by_op.end() ? none : found->second;
}

bool may_apply(const Difference& difference, const NodeFacts& facts) {
  if (!difference.applies || facts.opset >= difference.until) return false;
  if (facts.attributes.has_references()) return true;
  try {
    return difference.applies(facts);
  } catch (const Unsupported&) {
    return true;
  } catch (const Invalid&) {
    return false;
  }
}

}  // namespace

Strings Difference::op_names() const { return ops | std::views::split(' ') | std::ranges::to<Strings>(); }

std::string format_as(const Difference& difference) {
  return fmt::format("onnxruntime differs from the standard here (when: {}; onnxruntime: {}; the standard: {})",
                     difference.when, difference.in_onnxruntime, difference.in_standard);
}

std::span<const Difference> all_differences() { return difference_table; }

Differences differences_at(const NodeFacts& facts) {
  Differences found = differences_of(facts.node);
  std::erase_if(found, [&](const Difference* difference) { return !may_apply(*difference, facts); });
  return found;
}

bool changes_in_onnxruntime(const Node& node, Analysis& analysis, int64_t opset) {
  if (differences_of(node).empty()) return false;
  const NodeFacts before(node, analysis);
  NodeFacts after = before;
  after.opset = opset;
  return differences_at(before) != differences_at(after);
}

bool has_onnxruntime_kernel(const Node& node, Analysis& analysis) {
  // A function body that it expands in place of a kernel follows the standard.
  Target kernels_only = default_target();
  kernels_only.expands_function_bodies = false;
  return find_schema(node) && !analysis.conflict(node) && !missing_kernel(node, analysis, kernels_only);
}

}  // namespace onnxfix
