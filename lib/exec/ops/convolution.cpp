// Convolutions, and Col2Im, which is the last step of a transposed one.

#include "exec/nn/convolution.h"

#include "exec/arithmetic.h"
#include "exec/nn/activation.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

Tensor float_convolution(const Call& call) {
  require(is_float(call[0].type()), "expected floats, not {}", call[0].type());
  return convolve(call[0], call[1], call.optional(2), call.attributes);
}

Outputs conv(const Call& call) { return float_convolution(call); }

Outputs fused_conv(const Call& call) {
  const Tensor y = float_convolution(call);
  const Activation activation = fused_activation(call, call.attributes.get<Floats>("activation_params", {}));
  return activation.of(call.has(3) ? add(y, expect_shape(call[3], "Z", y.shape())) : y);
}

Outputs conv_transpose(const Call& call) {
  return convolve_transposed(call[0], call[1], call.optional(2), call.attributes);
}

Outputs col2im(const Call& call) {
  const Window window = Window::over(call[1].ints(), call[2].ints(), call.attributes);
  const int64_t taps = window.tap_count(), positions = window.position_count(), plane = window.plane_size();
  const Tensor x = expect_shape(call[0], "the input", {-1, -1, positions});
  require(x.dim(1) % taps == 0, "{} rows don't make blocks of {}", x.dim(1), taps);
  const Tensor columns = is_float(x.type()) ? x : cast(x, DataType::int64);
  return dispatch(TypeList<float, double, int64_t>{}, columns.type(), [&]<class T> {
    const Scratch<T> y(window.plane_shape({x.dim(0), x.dim(1) / taps}), 0);
    const T* from = columns.values<T>().data();
    if (y.size() > 0) {
      window.for_each_part(y.size() / plane, [&](int64_t channel, Interval part, const TapRuns& runs) {
        fold(runs, window.step(), from + channel * taps * positions + part.begin, positions, &y[channel * plane]);
      });
    }
    return cast(y.tensor(), x.type());
  });
}

}  // namespace

KernelTable convolution_kernels() {
  return {
      {"Col2Im", 18, in_float32<col2im>},
      {"Conv", 1, in_float32<conv>},
      {"ConvTranspose", 1, in_float32<conv_transpose>},
      {"com.microsoft.FusedConv", 1, in_float32<fused_conv>},
  };
}

}  // namespace onnxfix
