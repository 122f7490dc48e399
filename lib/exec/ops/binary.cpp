// Arithmetic on two or more tensors.

#include <cmath>

#include "base/budget.h"
#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/scalar.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using Operation = Tensor (*)(const Tensor&, const Tensor&);

/// On booleans, as PyTorch exports them, a sum or a maximum is "or", and a product or a minimum is "and".
template <Operation operation>
Tensor also_on_booleans(const Tensor& a, const Tensor& b) {
  if (a.type() != DataType::boolean) return operation(a, b);
  return cast(operation(a.reinterpreted(DataType::uint8), b.reinterpreted(DataType::uint8)), DataType::boolean);
}

template <Operation operation>
Outputs binary(const Call& call) {
  return operation(call[0], second_operand(call));
}

Tensor fold_inputs(const Call& call, Operation operation) {
  Tensor result = call[0];
  for (const Tensor& operand : tensors_from(call, 1)) {
    check_deadline();
    result = operation(result, operand);
  }
  return result;
}

template <Operation operation>
Outputs variadic(const Call& call) {
  return fold_inputs(call, operation);
}

Outputs mean(const Call& call) {
  require(is_float(call[0].type()), "it takes floats, not {}", call[0].type());
  return divide(fold_inputs(call, add), scalar_like(call[0], static_cast<double>(call.inputs.size())));
}

Outputs mod(const Call& call) {
  const bool sign_of_dividend = call.attributes.flag("fmod");
  return map_pairs(NumberTypes{}, call[0], call[1], [=]<class T>(T a, T b) {
    T remainder;
    if constexpr (std::is_integral_v<T>) {
      remainder = scalar::subtract(a, scalar::multiply(scalar::divide(a, b), b));
    } else {
      remainder = std::fmod(a, b);
    }
    return sign_of_dividend || remainder == 0 || (remainder > 0) == (b > 0) ? remainder : scalar::add(remainder, b);
  });
}

/// As in onnxruntime, squares and cubes are exact, and other powers go through a double.
Tensor integer_power(const Tensor& base, const Tensor& exponent, const Tensor& through_double) {
  const Tensor square = multiply(base, base);
  const auto is = [&](int64_t number) {
    return map_elements<int64_t>(cast(exponent, DataType::int64), [=](int64_t one) { return one == number; });
  };
  return choose(is(2), square, choose(is(3), multiply(square, base), through_double));
}

template <class T>
Tensor float_power(const Tensor& base, const Tensor& exponent) {
  // Norms and Gelu's approximation are spelled with these two.
  const double only = exponent.size() == 1 && exponent.rank() <= base.rank() ? exponent.only_double() : 0;
  if (only == 2) return multiply(base, base);
  if (only == 3) return map_elements<T>(base, [](T x) { return x * x * x; });
  return map_elements<T, T>(base, cast(exponent, base.type()), [](T x, T y) { return std::pow(x, y); }, 30);
}

/// The exponent has a type of its own. The result has that of the base.
Outputs power(const Call& call) {
  using enum DataType;
  const Tensor& base = call[0];
  const Tensor exponent = second_operand(call);
  for (const DataType type : {base.type(), exponent.type()}) {
    require(is_float(type) || is_integer(type), "it takes numbers, not {}", type);
  }
  if (is_integer(base.type()) && is_integer(exponent.type())) {
    return integer_power(base, exponent, cast(float_power<double>(cast(base, float64), exponent), base.type()));
  }
  if (is_float(base.type()) && base.type() != float64 && exponent.type() != float64) {
    return cast(float_power<float>(cast(base, float32), exponent), base.type());
  }
  return cast(float_power<double>(cast(base, float64), exponent), base.type());
}

}  // namespace

KernelTable binary_kernels() {
  return {
      {"Add", 1, with_one_type<binary<also_on_booleans<add>>>},
      {"Div", 1, with_one_type<binary<divide>>},
      {"Max", 1, with_one_type<variadic<also_on_booleans<maximum>>>},
      {"Mean", 1, with_one_type<mean>},
      {"Min", 1, with_one_type<variadic<also_on_booleans<minimum>>>},
      {"Mod", 10, with_one_type<mod>},
      {"Mul", 1, with_one_type<binary<also_on_booleans<multiply>>>},
      {"Pow", 1, power},
      {"Sub", 1, with_one_type<binary<subtract>>},
      {"Sum", 1, with_one_type<variadic<add>>},
  };
}

}  // namespace onnxfix
