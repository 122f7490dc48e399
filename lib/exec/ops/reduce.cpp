// Ops that combine the elements along axes.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"
#include "exec/scalar.h"
#include "exec/vector_math.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using Reduction = Tensor (*)(const Tensor&, const Ints& axes, bool keep_dims);

Tensor reduce_input(const Call& call, Reduction reduction) {
  Ints axes = axis_set(call.ints(1, "axes").value_or(Ints{}), call[0].rank());
  if (axes.empty() && !call.attributes.flag("noop_with_empty_axes")) axes = axis_range(0, call[0].rank());
  return reduction(call[0], axes, call.attributes.flag("keepdims", true));
}

template <Reduction reduction>
Outputs reduce(const Call& call) {
  return reduce_input(call, reduction);
}

/// Integers are computed as doubles, and the result is truncated.
template <Reduction reduction>
Tensor in_floats(const Tensor& x, const Ints& axes, bool keep_dims) {
  return cast(reduction(is_integer(x.type()) ? cast(x, DataType::float64) : x, axes, keep_dims), x.type());
}

Tensor logarithm(const Tensor& x) {
  return dispatch(FloatTypes{}, x.type(), [&]<class T> { return map_elements<T>(x, [](T v) { return std::log(v); }); });
}

Tensor sum_square(const Tensor& x, const Ints& axes, bool keep_dims) {
  return reduce_sum(multiply(x, x), axes, keep_dims);
}

Tensor l1(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Tensor sizes = dispatch(NumberTypes{}, x.type(), [&]<class T> { return map_elements<T>(x, scalar::absolute); });
  return reduce_sum(sizes, axes, keep_dims);
}

Tensor l2(const Tensor& x, const Ints& axes, bool keep_dims) {
  return vector_math::sqrt(sum_square(x, axes, keep_dims));
}

Tensor log_sum(const Tensor& x, const Ints& axes, bool keep_dims) { return logarithm(reduce_sum(x, axes, keep_dims)); }

/// Takes the maximum out first, so that nothing overflows.
Tensor log_sum_exp(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Tensor shift = dispatch(FloatTypes{}, x.type(), [&]<class T> {
    return map_elements<T>(reduce_max(x, axes), [](T largest) { return std::isfinite(largest) ? largest : 0; });
  });
  const Tensor rest = log_sum(vector_math::exp(subtract(x, shift)), axes, keep_dims);
  return add(rest, shift.reshaped(rest.shape()));
}

/// Calls `visit(number, first, stride)` for each line of elements along the middle axis, on all cores.
template <class Visit>
void for_each_line(const AxisSplit& dims, Visit visit) {
  if (dims.length == 0) return;
  for_each_run({dims.outer, dims.inner}, {Ints{dims.length * dims.inner, 1}}, dims.length, [&](const Run& run) {
    for (int64_t i = 0; i < run.count; ++i) visit(run.position + i, run.offset[0] + i * run.step[0], dims.inner);
  });
}

/// As in NumPy, NaN is both the largest and the smallest.
template <bool largest>
Outputs arg_extreme(const Call& call) {
  const Tensor& x = call[0];
  const size_t axis = normalize_axis(call.attributes.get<int64_t>("axis", 0), x.rank());
  const bool last = call.attributes.flag("select_last_index");
  const AxisSplit dims(x.shape(), axis);
  Shape shape = x.shape();
  shape[axis] = 1;
  if (!call.attributes.flag("keepdims", true)) shape.erase(shape.begin() + axis);
  require(dims.length > 0 || element_count(shape) == 0, "axis {} is empty", axis);

  Tensor result = Tensor::uninitialized(DataType::int64, shape);
  int64_t* winners = result.mutable_values<int64_t>().data();
  dispatch(NumberAndBoolTypes{}, x.type(), [&]<class T> {
    const auto beats = [](T a, T b) { return !scalar::is_nan(b) && !(largest ? a <= b : a >= b); };
    for_each_line(dims, [&, values = x.values<T>().data()](int64_t line, int64_t first, int64_t stride) {
      int64_t best = 0;
      for (int64_t i = 1; i < dims.length; ++i) {
        const T candidate = values[first + i * stride], leader = values[first + best * stride];
        if (last ? !beats(leader, candidate) : beats(candidate, leader)) best = i;
      }
      winners[line] = best;
    });
  });
  return result;
}

template <auto combine, int identity>
Outputs cumulative(const Call& call) {
  const Tensor& x = call[0];
  const AxisSplit dims(x.shape(), normalize_axis(call[1].only_int(), x.rank()));
  const bool exclusive = call.attributes.flag("exclusive"), reverse = call.attributes.flag("reverse");
  Tensor result = writable_copy(x, x.shape());
  dispatch(NumberTypes{}, x.type(), [&]<class T> {
    for_each_line(dims, [&, values = result.mutable_values<T>().data()](int64_t, int64_t first, int64_t stride) {
      T total = identity;
      for (int64_t i = 0; i < dims.length; ++i) {
        T& element = values[first + (reverse ? dims.length - 1 - i : i) * stride];
        const T before = std::exchange(total, combine(total, element));
        element = exclusive ? before : total;
      }
    });
  });
  return result;
}

}  // namespace

KernelTable reduce_kernels() {
  return {
      {"ArgMax", 1, in_float32<arg_extreme<true>>},
      {"ArgMin", 1, in_float32<arg_extreme<false>>},
      {"CumProd", 26, in_float32<cumulative<scalar::multiply, 1>>},
      {"CumSum", 11, in_float32<cumulative<scalar::add, 0>>},
      {"ReduceL1", 1, in_float32<reduce<l1>>},
      {"ReduceL2", 1, in_float32<reduce<in_floats<l2>>>},
      {"ReduceLogSum", 1, in_float32<reduce<in_floats<log_sum>>>},
      {"ReduceLogSumExp", 1, in_float32<reduce<in_floats<log_sum_exp>>>},
      {"ReduceMax", 1, in_float32<reduce<reduce_max>>},
      {"ReduceMean", 1, in_float32<reduce<reduce_mean>>},
      {"ReduceMin", 1, in_float32<reduce<reduce_min>>},
      {"ReduceProd", 1, in_float32<reduce<reduce_product>>},
      {"ReduceSum", 1, in_float32<reduce<reduce_sum>>},
      {"ReduceSumSquare", 1, in_float32<reduce<sum_square>>},
  };
}

}  // namespace onnxfix
