// Fourier transforms, which are computed in double precision, and what goes with them.

#include <bit>
#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

using Complex = std::complex<double>;
using Line = std::vector<Complex>;
using std::numbers::pi;

/// The forward transform for lines of one length.
class Fourier {
 public:
  explicit Fourier(size_t length) : claim_(length * 16 * sizeof(Complex)) {
    size_t rest = length;
    for (size_t factor = 2; factor < 64; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return;
    // Eigen takes quadratic time in a large prime factor. Bluestein's algorithm turns such a transform into a
    // convolution with a chirp, which may have any length.
    Line filter(std::bit_ceil(2 * length));
    for (size_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
      chirp_.push_back(std::polar(1.0, -pi * square / length));
      filter[i] = filter[(filter.size() - i) % filter.size()] = std::conj(chirp_[i]);
    }
    fft_.fwd(filter_spectrum_, filter);
  }

  Line operator()(Line x) {
    const size_t length = x.size();
    if (length == 1) return x;
    Line y;
    if (chirp_.empty()) return fft_.fwd(y, x), y;
    std::ranges::transform(x, chirp_, x.begin(), std::multiplies{});
    x.resize(filter_spectrum_.size());
    fft_.fwd(y, x);
    std::ranges::transform(y, filter_spectrum_, y.begin(), std::multiplies{});
    fft_.inv(x, y);
    x.resize(length);
    std::ranges::transform(x, chirp_, x.begin(), std::multiplies{});
    return x;
  }

 private:
  MemoryClaim claim_;
  Eigen::FFT<double> fft_;
  Line chirp_, filter_spectrum_;
};

/// Along an axis of doubles whose last axis holds a real part, and perhaps an imaginary one. The input is cut or
/// padded to `length`. A one-sided spectrum lacks the half that mirrors the other.
Tensor transform(const Tensor& x, size_t axis, int64_t length, bool is_inverse, bool is_one_sided) {
  const int64_t parts = x.dim(-1);
  require(parts == 1 || parts == 2, "the last axis must have 1 or 2 elements");
  require(!is_one_sided || parts == (is_inverse ? 2 : 1),
          "a one-sided transform goes between real and complex numbers");
  require(length > 0, "the length must be positive");
  const int64_t half = length / 2 + 1, stored = x.shape()[axis], inner = AxisSplit(x.shape(), axis).inner / parts;
  const bool gives_reals = is_one_sided && is_inverse;
  Shape shape = x.shape();
  const int64_t kept = shape[axis] = is_one_sided && !is_inverse ? half : length;
  const int64_t output_parts = shape.back() = gives_reals ? 1 : 2;
  const Scratch<double> y(shape);
  const double* from = x.values<double>().data();
  // The inverse is the conjugate of the transform of the conjugate.
  const double sign = is_inverse ? -1 : 1, divisor = is_inverse ? length : 1;

  parallel_for(y.size() / kept / output_parts, 20 * length, [&](int64_t begin, int64_t end) {
    Fourier fourier(length);
    for (int64_t i = begin; i < end; ++i) {
      check_deadline();
      Line line(length);
      for (int64_t k = 0; k < std::min(stored, gives_reals ? half : length); ++k) {
        const double* number = from + ((i / inner * stored + k) * inner + i % inner) * parts;
        line[k] = {number[0], parts == 2 ? sign * number[1] : 0};
      }
      for (int64_t k = half; gives_reals && k < length; ++k) line[k] = std::conj(line[length - k]);
      line = fourier(std::move(line));
      for (int64_t k = 0; k < kept; ++k) {
        double* number = &y[((i / inner * kept + k) * inner + i % inner) * output_parts];
        number[0] = line[k].real() / divisor;
        if (!gives_reals) number[1] = sign * line[k].imag() / divisor;
      }
    }
  });
  return y.tensor();
}

Tensor doubles(const Tensor& x) {
  require(is_float(x.type()), "expected floats, not {}", x.type());
  return cast(x, DataType::float64);
}

template <int64_t default_axis>
Outputs dft(const Call& call) {
  const Tensor& x = call[0];
  const size_t axis =
      normalize_axis(call.has(2) ? call[2].only_int() : call.attributes.get<int64_t>("axis", default_axis), x.rank());
  require(axis + 1 < x.shape().size(), "the last axis is not one of the signal's");
  const bool is_inverse = call.attributes.flag("inverse"), is_one_sided = call.attributes.flag("onesided");
  const int64_t stored = x.shape()[axis];
  const int64_t length = call.has(1) ? call[1].only_int() : is_inverse && is_one_sided ? 2 * (stored - 1) : stored;
  return cast(transform(doubles(x), axis, length, is_inverse, is_one_sided), x.type());
}

Outputs stft(const Call& call) {
  // Exporters often leave out the last axis of a real signal, and onnxruntime accepts that.
  const Tensor signal =
      doubles(call[0].rank() == 2 ? unsqueeze(call[0], 2) : expect_shape(call[0], "the signal", {-1, -1, -1}));
  const int64_t samples = signal.dim(1), parts = signal.dim(2);
  const int64_t step = std::min(call[1].only_int(), samples);
  const int64_t length = call.has(3) ? call[3].only_int() : call.has(2) ? call[2].size() : samples;
  require(step > 0 && length > 0 && length <= samples, "frames of {} samples, {} apart, don't fit the signal", length,
          step);
  Tensor frames = extract(signal, {{signal.dim(0), (samples - length) / step + 1, length, parts},
                                   {samples * parts, step * parts, parts, 1}});
  if (call.has(2)) frames = multiply(frames, along_axis(doubles(call[2]), "the window", frames, 2));
  return cast(transform(frames, 2, length, false, call.attributes.flag("onesided", true) && parts == 1),
              call[0].type());
}

Tensor in_output_type(const Tensor& y, const Call& call) {
  const auto type = static_cast<DataType>(call.attributes.get<int64_t>("output_datatype", 1));
  require(is_float(type) || is_integer(type), "output_datatype must be a type of number");
  return cast(y, type);
}

/// a0 - a1 cos(x) + a2 cos(2x) over one period.
Outputs cosine_window(const Call& call, double a0, double a1, double a2) {
  const Scratch<double> y({call[0].only_int()});
  const int64_t period = call.attributes.flag("periodic", true) ? y.size() : y.size() - 1;
  parallel_each(y.size(), 40, [&](int64_t i) {
    const double x = 2 * pi * i / period;
    y[i] = a0 - a1 * std::cos(x) + a2 * std::cos(2 * x);
  });
  return in_output_type(y.tensor(), call);
}

Outputs blackman_window(const Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); }
Outputs hamming_window(const Call& call) { return cosine_window(call, 25.0 / 46, 21.0 / 46, 0); }
Outputs hann_window(const Call& call) { return cosine_window(call, 0.5, 0.5, 0); }

/// One triangle for each band, which rises from the peak of the band before it and falls to that of the next.
Outputs mel_weight_matrix(const Call& call) {
  const int64_t bands = call[0].only_int(), length = call[1].only_int(), sample_rate = call[2].only_int();
  require(length >= 0 && sample_rate > 0, "dft_length or sample_rate is out of range");
  const int64_t bins = length / 2 + 1;
  const Scratch<double> y({bins, bands}, 0);
  const auto mel = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
  const double lowest = mel(call[3].only_double()), step = (mel(call[4].only_double()) - lowest) / (bands + 2);
  const auto bin_at = [&](int64_t edge) {
    const double hertz = 700 * (std::pow(10, (lowest + edge * step) / 2595) - 1);
    const double bin = std::floor((length + 1) * hertz / sample_rate + 1e-9);
    require(bin >= 0 && bin <= bins - (edge <= bands ? 1 : 0), "{} Hz is outside the spectrum", hertz);
    return static_cast<int64_t>(bin);
  };
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t left = bin_at(band), peak = bin_at(band + 1), right = bin_at(band + 2);
    for (int64_t bin = left; bin < peak; ++bin) y[bin * bands + band] = static_cast<double>(bin - left) / (peak - left);
    for (int64_t bin = peak; bin < right; ++bin)
      y[bin * bands + band] = static_cast<double>(right - bin) / (right - peak);
    y[peak * bands + band] = 1;
  }
  return in_output_type(y.tensor(), call);
}

}  // namespace

KernelTable signal_kernels() {
  return {
      {"BlackmanWindow", 17, blackman_window},
      {"DFT", 17, dft<1>},
      {"DFT", 20, dft<-2>},
      {"HammingWindow", 17, hamming_window},
      {"HannWindow", 17, hann_window},
      {"MelWeightMatrix", 17, mel_weight_matrix},
      {"STFT", 17, stft},
  };
}

}  // namespace onnxfix
