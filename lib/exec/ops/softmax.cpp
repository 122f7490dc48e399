// Softmax and its relatives. Before opset 13 they work on all the axes from `axis` on, as if those were one.

#include "exec/nn/softmax.h"

#include <Eigen/Core>

#include "exec/kernel.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

/// Calls `function(from, to)` with each line along the axis.
template <class Function>
Tensor map_lines(const Tensor& x, int64_t axis, Function function) {
  const AxisSplit split(x.shape(), normalize_axis(axis, x.rank()));
  const Tensor lines = transpose(x.reshaped({split.outer, split.length, split.inner}), {0, 2, 1});
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    using Line = Eigen::Array<T, Eigen::Dynamic, 1>;
    if (x.size() == 0) return x;
    const T* from = lines.values<T>().data();
    const Scratch<T> to(lines.shape());
    parallel_each(split.outer * split.inner, 4 * split.length, [&](int64_t i) {
      function(Line::Map(from + i * split.length, split.length), Line::Map(&to[i * split.length], split.length));
    });
    return transpose(to.tensor(), {0, 2, 1}).reshaped(x.shape());
  });
}

Tensor hardmax(const Tensor& x, int64_t axis) {
  return map_lines(x, axis, [](const auto& from, auto to) {
    to.setZero();
    to[std::ranges::max_element(from.data(), from.data() + from.size()) - from.data()] = 1;
  });
}

using AlongAxis = Tensor (*)(const Tensor&, int64_t);

template <AlongAxis function>
Outputs on_axis(const Call& call) {
  return function(call[0], call.attributes.get<int64_t>("axis", -1));
}

template <AlongAxis function>
Outputs on_trailing_axes(const Call& call) {
  const Tensor& x = call[0];
  const AxisSplit split(x.shape(), normalize_axis(call.attributes.get<int64_t>("axis", 1), x.rank()), x.shape().size());
  return function(x.reshaped({split.outer, split.length}), 1).reshaped(x.shape());
}

}  // namespace

Tensor softmax(const Tensor& x, int64_t axis) {
  return map_lines(x, axis, [](const auto& from, auto to) {
    to = (from - from.maxCoeff()).exp();
    to /= to.sum();
  });
}

Tensor log_softmax(const Tensor& x, int64_t axis) {
  return map_lines(x, axis, [](const auto& from, auto to) {
    to = from - from.maxCoeff();
    to -= std::log(to.exp().sum());
  });
}

KernelTable softmax_kernels() {
  return {
      {"Hardmax", 1, in_float32<on_trailing_axes<hardmax>>},
      {"Hardmax", 13, in_float32<on_axis<hardmax>>},
      {"LogSoftmax", 1, in_float32<on_trailing_axes<log_softmax>>},
      {"LogSoftmax", 13, in_float32<on_axis<log_softmax>>},
      {"Softmax", 1, in_float32<on_trailing_axes<softmax>>},
      {"Softmax", 13, in_float32<on_axis<softmax>>},
  };
}

}  // namespace onnxfix
