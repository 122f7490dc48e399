// Fourier transforms of a fixed length, as products with a table of their waves.

#include <complex>
#include <numbers>

#include "ir/cast.h"
#include "legalize/idioms.h"

namespace onnxfix {
namespace {

struct Transform {
  int64_t length;
  /// How many numbers go in and come out, and whether each has 1 part or 2.
  int64_t inputs, input_parts, outputs, output_parts = 2;
  bool inverse = false;

  /// As [inputs, input_parts, outputs * output_parts].
  Value& table(Sketch& s) const {
    constexpr int64_t longest = 4096;
    require(length > 0 && (input_parts == 1 || input_parts == 2), "its input is no signal");
    if (std::max(length, inputs) > longest) s.decline("a table for more than {} points would be too large", longest);
    Tensor waves(DataType::float64, {inputs, input_parts, outputs * output_parts});
    auto next = waves.mutable_values<double>().begin();
    for (int64_t n = 0; n < inputs; ++n) {
      for (int64_t part = 0; part < input_parts; ++part) {
        for (int64_t k = 0; k < outputs; ++k) {
          const double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(n * k % length) / length;
          const auto wave = std::polar(weight(n), angle) * (part == 0 ? std::complex(1.0) : std::complex(0.0, 1.0));
          *next++ = wave.real();
          if (output_parts == 2) *next++ = wave.imag();
        }
      }
    }
    return s.constant(cast(waves, s.element(s.input(0))));
  }

  /// A real result comes from half a spectrum, most of whose entries stand for their mirror images too.
  double weight(int64_t n) const {
    const double scale = inverse ? 1.0 / length : 1;
    if (output_parts == 2) return n < length ? scale : 0;
    return 2 * n > length ? 0 : n == 0 || 2 * n == length ? scale : 2 * scale;
  }
};

Operands dft(Sketch& s) {
  Value& x = s.input(0);
  const int64_t rank = s.rank(x);
  const int64_t usual_axis = s.original.opset() >= 20 ? -2 : 1;
  const int64_t given_axis =
      s.optional_input(2) ? s.content(s.input(2)).only_int() : s.attributes.get<int64_t>("axis", usual_axis);
  const int64_t axis = checked_axis(given_axis, rank);
  require(axis < rank - 1, "its last axis holds the parts of a number");
  const bool inverse = s.attributes.flag("inverse"), onesided = s.attributes.flag("onesided");
  const int64_t size = s.size(x, axis);
  const int64_t length = s.optional_input(1)   ? s.content(s.input(1)).only_int()
                         : inverse && onesided ? 2 * (size - 1)
                                               : size;
  const Transform transform{
      length, size, s.size(x, -1), onesided && !inverse ? length / 2 + 1 : length, inverse && onesided ? 1 : 2,
      inverse};

  Ints shape(rank - 2, 0);
  shape.push_back(size * transform.input_parts);
  Value& rows = s("Reshape", {swap_axes(s, x, axis, -2, rank), s.ints(shape)});
  Value& product = s("MatMul", {rows, s("Flatten", {transform.table(s)}, {{"axis", 2}})});
  shape.back() = transform.outputs;
  shape.push_back(transform.output_parts);
  return {swap_axes(s, s("Reshape", {product, s.ints(shape)}), axis, -2, rank)};
}

Operands stft(Sketch& s) {
  Value& signal = s.input(0);
  Value* window = s.optional_input(2);
  const int64_t length = window ? s.size(*window, 0) : s.content(s.input(3)).only_int();
  const Transform transform{length, length, s.size(signal, 2),
                            s.attributes.flag("onesided", true) ? length / 2 + 1 : length};
  Value* filters = &swap_axes(s, transform.table(s), 0, 2, 3);
  if (window) filters = &s("Mul", {filters, window});
  Value& spectra = s("Conv", {swap_axes(s, signal, 1, 2, 3), filters},
                     {{"kernel_shape", Ints{length}}, {"strides", Ints{s.content(s.input(1)).only_int()}}});
  return {s("Reshape", {swap_axes(s, spectra, 1, 2, 3), s.ints({0, 0, transform.outputs, 2})})};
}

}  // namespace

Lowerings standard_signal_lowerings() { return {{"DFT", dft}, {"STFT", stft}}; }

}  // namespace onnxfix
