// Mathematical functions of one element.

#include <cmath>

#include "exec/broadcast.h"
#include "exec/kernel.h"
#include "exec/scalar.h"
#include "exec/vector_math.h"
#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

template <Tensor (*function)(const Tensor&)>
Outputs vectorized(const Call& call) {
  return function(call[0]);
}

template <class Types, auto function>
Outputs each(const Call& call) {
  return dispatch(Types{}, call[0].type(), [&]<class T> { return map_elements<T>(call[0], function); });
}

Tensor map_by_pointer(const Tensor& x, float (*for_float)(float), double (*for_double)(double)) {
  constexpr int64_t cost = 20;
  return x.type() == DataType::float64 ? map_elements<double>(x, for_double, cost)
                                       : map_elements<float>(x, for_float, cost);
}

/// A function of the C library, in its two precisions.
template <float (*for_float)(float), double (*for_double)(double)>
Outputs libm(const Call& call) {
  return map_by_pointer(call[0], for_float, for_double);
}

template <float (*for_float)(float), double (*for_double)(double)>
Outputs rounding(const Call& call) {
  return is_integer(call[0].type()) ? call[0] : map_by_pointer(call[0], for_float, for_double);
}

Outputs error_function(const Call& call) {
  const Tensor& x = call[0];
  return cast(vector_math::erf(is_integer(x.type()) ? cast(x, DataType::float64) : x), x.type());
}

constexpr auto reciprocal = [](auto x) { return 1 / x; };
constexpr auto sign = []<class T>(T x) -> T { return x > 0 ? T(1) : x == 0 || scalar::is_nan(x) ? x : T(-1); };

Outputs is_inf(const Call& call) {
  const bool positive = call.attributes.flag("detect_positive", true);
  const bool negative = call.attributes.flag("detect_negative", true);
  return dispatch(NumberTypes{}, call[0].type(), [&]<class T> {
    return map_elements<T>(call[0], [=](T x) { return std::isinf(x) && (x > 0 ? positive : negative); });
  });
}

}  // namespace

KernelTable unary_kernels() {
  return {
      {"Abs", 1, in_float32<each<NumberTypes, scalar::absolute>>},
      {"Acos", 7, in_float32<libm<acosf, acos>>},
      {"Acosh", 9, in_float32<libm<acoshf, acosh>>},
      {"Asin", 7, in_float32<libm<asinf, asin>>},
      {"Asinh", 9, in_float32<libm<asinhf, asinh>>},
      {"Atan", 7, in_float32<libm<atanf, atan>>},
      {"Atanh", 9, in_float32<libm<atanhf, atanh>>},
      {"Ceil", 1, in_float32<rounding<ceilf, ceil>>},
      {"Cos", 7, in_float32<libm<cosf, cos>>},
      {"Cosh", 9, in_float32<libm<coshf, cosh>>},
      {"Erf", 9, in_float32<error_function>},
      {"Exp", 1, in_float32<vectorized<vector_math::exp>>},
      {"Floor", 1, in_float32<rounding<floorf, floor>>},
      {"IsInf", 10, in_float32<is_inf>},
      {"IsNaN", 9, in_float32<each<NumberTypes, scalar::is_nan>>},
      {"Log", 1, in_float32<libm<logf, log>>},
      {"Neg", 1, in_float32<each<NumberTypes, scalar::negate>>},
      {"Reciprocal", 1, in_float32<each<FloatTypes, reciprocal>>},
      {"Round", 11, in_float32<rounding<nearbyintf, nearbyint>>},
      {"Sigmoid", 1, in_float32<vectorized<vector_math::sigmoid>>},
      {"Sign", 9, in_float32<each<NumberTypes, sign>>},
      {"Sin", 7, in_float32<libm<sinf, sin>>},
      {"Sinh", 9, in_float32<libm<sinhf, sinh>>},
      {"Sqrt", 1, in_float32<vectorized<vector_math::sqrt>>},
      {"Tan", 7, in_float32<libm<tanf, tan>>},
      {"Tanh", 1, in_float32<vectorized<vector_math::tanh>>},
  };
}

}  // namespace onnxfix
