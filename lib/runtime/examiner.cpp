#include "runtime/examiner.h"

#include <unistd.h>

#include <cmath>
#include <ranges>

#include "base/message.h"
#include "base/text.h"
#include "io/encode.h"
#include "ir/cast.h"
#include "ir/magnitude.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Tells questions apart. Within one job, the same graph always has the same weights and inputs.
size_t question_key(const Sample& sample) {
  std::string text = encode_model(sample.model(), Weights::left_out).flatten();
  for_each_literal(sample.model(),
                   [&](const Literal& literal, const std::string&) { text += literal.external ? 'e' : 'i'; });
  for (const auto& [name, datum] : sample.inputs.feed) text += format_as(datum);
  return std::hash<std::string>{}(text);
}

/// It allows for what small runtimes do to results: int64 as int32 or float, scalars as [1], an error of `share` of the
/// largest value, and one of `step`.
std::optional<std::string> runtime_mismatch(const Tensor& got, const Tensor& expected, double share, double step) {
  if (got.size() == 0 && expected.size() == 0) return std::nullopt;
  if (without_ones(got.shape()) != without_ones(expected.shape()) || got.type() == DataType::string) {
    return fmt::format("gives {} instead of {}", got, expected);
  }
  if (std::isinf(share)) return std::nullopt;
  const double largest = largest_magnitude(expected);
  // A whole number must be right, as far as a float can hold it. Only a quantizer's may be one step off.
  const bool is_quantized = is_integer(expected.type()) && bit_width(expected.type()) <= 16 && share > 0.01;
  const Tolerance tolerance = is_float(expected.type()) ? Tolerance{.absolute = 1.01 * step + 1e-12, .scaled = share}
                              : is_quantized            ? Tolerance{.absolute = std::max(1.0, share * largest)}
                                                        : Tolerance{.relative = 1e-7, .absolute = 1e-3};
  const Comparison comparison =
      compare(cast(got, DataType::float64).reshaped(expected.shape()), cast(expected, DataType::float64), tolerance);
  if (!comparison.mismatch) return std::nullopt;
  if (comparison.max_abs_diff <= share * largest || largest == 0) return "gives other values";
  return fmt::format("is off by {:.3g}%", 100 * comparison.max_abs_diff / largest);
}

/// The size of one step, if the value is dequantized. A runtime's quantized kernels may round the other way.
double quantization_step(const Value& value, Analysis& analysis) {
  const Node* node = value.producer();
  const bool is_dequantized = node && node->op().type == "DequantizeLinear" && node->input(1);
  const Node* quantizer = is_dequantized && node->input(0) ? node->input(0)->producer() : nullptr;
  const std::optional<Tensor> scale = quantizer ? analysis.constant(*node->input(1)) : std::nullopt;
  return scale ? largest_magnitude(*scale) : 0;
}

/// The share of an output's largest value that a runtime's own rounding explains in this model.
double runtime_tolerance(const Model& model) {
  // Runtimes approximate functions such as Exp and Erf, and sum in any order.
  constexpr double in_float32 = 1e-3;
  const double of_types = end_to_end_tolerance(model).scaled;
  const bool is_quantized = std::ranges::any_of(nodes_within(model.graph()),
                                                [](const Node* node) { return has_trait(*node, Trait::quantizes); });
  return std::max(in_float32, is_quantized ? of_types : of_types / 2);
}

std::optional<Fault> judge_answer(const Answer& answer, const Sample& sample) {
  if (answer.failure) return Fault{Fault::Kind::rejects, *answer.failure};
  // A runtime draws other random numbers than we do, so then only the shapes count.
  const double share = has_random_ops(sample.model()) ? INFINITY : runtime_tolerance(sample.model());
  for (const auto [got, expected, value] :
       std::views::zip(answer.outputs, sample.outputs, sample.model().graph().outputs())) {
    if (!expected.is_tensor() || expected.tensor().type() == DataType::string) continue;
    const auto mismatch =
        got ? runtime_mismatch(*got, expected.tensor(), share, quantization_step(*value, sample.analysis()))
            : "gives nothing";
    if (mismatch) return Fault{Fault::Kind::differs, fmt::format("{} for '{}'", *mismatch, value->name)};
  }
  return std::nullopt;
}

}  // namespace

std::string describe_success(const Runtime& runtime, const Sample& sample) {
  const std::string& sizes = sample.inputs.description;
  const std::string at = sizes.empty() ? "" : fmt::format(" ({})", sizes);
  if (runtime.gives_outputs() && !sample.outputs.empty())
    return fmt::format("{} gives the same outputs{}", runtime.title(), at);
  return fmt::format("{} takes the model{}, but its outputs were not compared, since {}", runtime.title(), at,
                     runtime.gives_outputs() ? "onnxfix can't run the model" : "the command has no {outputs}");
}

std::optional<Fault> Examiner::fault_in_piece(const Sample& sample) try {
  constexpr double least_seconds = 5;
  const double allowed = runtime.options.seconds;
  return fault_in(sample, slowest_success_ ? std::min(allowed, least_seconds + 20 * *slowest_success_) : allowed);
} catch (const Unsupported&) {
  return std::nullopt;  // Its inputs have a type that NumPy lacks. A longer stretch can still show its fault.
}

std::optional<Fault> Examiner::fault_in(const Sample& sample, double seconds) {
  const size_t key = question_key(sample);
  if (known_.contains(key)) return known_.at(key);
  show_progress();
  const Clock::time_point start = Clock::now();
  const Answer answer = runtime.ask(sample.model(), sample.inputs.feed, seconds);
  const double taken = std::chrono::duration<double>(Clock::now() - start).count();
  if (!answer.failure) slowest_success_ = std::max(taken, slowest_success_.value_or(0));
  return known_[key] = judge_answer(answer, sample);
}

void Examiner::show_progress() {
  // A log gets fewer lines than a person at a terminal.
  const std::chrono::seconds pause(::isatty(STDERR_FILENO) ? 2 : 15);
  if (Clock::now() - last_shown_ < pause) return;
  last_shown_ = Clock::now();
  print_message(fmt::format("searching: {} has answered {}", runtime.title(), counted(known_.size(), "question")));
}

}  // namespace onnxfix
