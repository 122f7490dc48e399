#pragma once

// From a DataType known at run time to a template instance:
//
//   dispatch(FloatTypes{}, x.type(), [&]<class T> { ... x.values<T>() ... });

#include <array>
#include <cstdint>
#include <string>

#include "base/error.h"
#include "ir/data_type.h"

namespace onnxfix {

template <class... Ts>
struct TypeList {};

template <class... As, class... Bs>
constexpr TypeList<As..., Bs...> operator+(TypeList<As...>, TypeList<Bs...>) {
  return {};
}

using FloatTypes = TypeList<float, double>;
using IntegerTypes = TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using NumberTypes = decltype(FloatTypes{} + IntegerTypes{});
using NumberAndBoolTypes = decltype(NumberTypes{} + TypeList<bool>{});

/// Calls `visit<T>()` for the T that is `type`, and throws Invalid if the list has none.
template <class T, class... Rest, class Visitor>
decltype(auto) dispatch(TypeList<T, Rest...>, DataType type, Visitor&& visit) {
  if (type == data_type_of<T>) return visit.template operator()<T>();
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch(TypeList<Rest...>{}, type, visit);
  } else {
    throw Invalid("{} is not one of the types that this takes", type);
  }
}

/// Calls `visit<Cell>()` with a type that can hold and copy one element, for use with `Tensor::cells`.
/// Code that only moves data thus takes every type with six instances.
template <class Visitor>
decltype(auto) dispatch_cell(DataType type, Visitor&& visit) {
  if (type == DataType::string) return visit.template operator()<std::string>();
  switch (element_size(type)) {
    case 1: return visit.template operator()<uint8_t>();
    case 2: return visit.template operator()<uint16_t>();
    case 4: return visit.template operator()<uint32_t>();
    case 8: return visit.template operator()<uint64_t>();
    default: return visit.template operator()<std::array<uint64_t, 2>>();
  }
}

}  // namespace onnxfix
