#pragma once

// Arithmetic on single elements, as ONNX means it: integers wrap, and NaN wins a minimum or a maximum.

#include <cstdint>
#include <type_traits>

#include "base/error.h"

namespace onnxfix::scalar {

/// The number in a type whose arithmetic can't overflow.
template <class T>
auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(x);
  } else {
    return x;
  }
}

constexpr auto add = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); };
constexpr auto subtract = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); };
constexpr auto multiply = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); };
constexpr auto negate = []<class T>(T x) { return static_cast<T>(-wrapping(x)); };
constexpr auto absolute = []<class T>(T x) -> T { return x <= 0 ? subtract(T{0}, x) : x; };
constexpr auto is_nan = []<class T>(T x) { return x != x; };  // NOLINT(misc-redundant-expression)
constexpr auto minimum = []<class T>(T a, T b) { return b < a || is_nan(b) ? b : a; };
constexpr auto maximum = []<class T>(T a, T b) { return b > a || is_nan(b) ? b : a; };

/// Integers round toward zero.
constexpr auto divide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "an integer is divided by zero");
    if (std::is_signed_v<T> && b == T(-1)) return negate(a);
  }
  return static_cast<T>(a / b);
};

}  // namespace onnxfix::scalar
