// Comparisons, and operations on booleans and on bits.

#include <functional>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/operands.h"

namespace onnxfix {
namespace {

Outputs equal(const Call& call) {
  return map_pairs(NumberAndBoolTypes{} + TypeList<std::string>{}, call[0], second_operand(call), std::equal_to{});
}

template <class Compare>
Outputs ascending(const Call& call) {
  return map_pairs(NumberAndBoolTypes{}, call[0], second_operand(call), Compare{});
}

template <class Compare>
Outputs descending(const Call& call) {
  return map_pairs(NumberAndBoolTypes{}, second_operand(call), call[0], Compare{});
}

template <class Operation>
Outputs logical(const Call& call) {
  return map_elements<bool, bool>(call[0], second_operand(call), Operation{});
}

Outputs logical_not(const Call& call) { return map_elements<bool>(call[0], std::logical_not{}); }

template <class Operation>
Outputs bitwise(const Call& call) {
  return map_pairs(IntegerTypes{} + TypeList<bool>{}, call[0], call[1],
                   []<class T>(T a, T b) { return static_cast<T>(Operation{}(a, b)); });
}

Outputs bitwise_not(const Call& call) {
  if (call[0].type() == DataType::boolean) return logical_not(call);
  return dispatch(IntegerTypes{}, call[0].type(), [&]<class T> { return map_elements<T>(call[0], std::bit_not<T>{}); });
}

/// Bits that are shifted out are gone, however far the shift is.
Outputs bit_shift(const Call& call) {
  const auto direction = call.attributes.get<std::string>("direction");
  require(direction == "LEFT" || direction == "RIGHT", "'{}' is not a direction", direction);
  return map_pairs(IntegerTypes{}, call[0], call[1], [left = direction == "LEFT"]<class T>(T x, T distance) -> T {
    if (static_cast<uint64_t>(distance) >= 8 * sizeof(T)) return !left && std::cmp_less(x, 0) ? -1 : 0;
    return left ? x << distance : x >> distance;
  });
}

Outputs where(const Call& call) { return choose(call[0], call[1], call[2]); }

}  // namespace

KernelTable logic_kernels() {
  return {
      {"And", 1, logical<std::logical_and<>>},
      {"BitShift", 11, bit_shift},
      {"BitwiseAnd", 18, bitwise<std::bit_and<>>},
      {"BitwiseNot", 18, bitwise_not},
      {"BitwiseOr", 18, bitwise<std::bit_or<>>},
      {"BitwiseXor", 18, bitwise<std::bit_xor<>>},
      {"Equal", 1, with_one_type<equal>},
      {"Greater", 1, with_one_type<descending<std::less<>>>},
      {"GreaterOrEqual", 12, with_one_type<descending<std::less_equal<>>>},
      {"Less", 1, with_one_type<ascending<std::less<>>>},
      {"LessOrEqual", 12, with_one_type<ascending<std::less_equal<>>>},
      {"Not", 1, logical_not},
      {"Or", 1, logical<std::logical_or<>>},
      {"Where", 9, where},
      {"Xor", 1, logical<std::not_equal_to<>>},
  };
}

}  // namespace onnxfix
