#include "trial/hard_values.h"

#include <functional>
#include <numbers>
#include <random>

#include "ir/cast.h"

namespace onnxfix {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
using Elements = std::span<double>;

void put_nan(Elements x, size_t /*row_length*/, double /*epsilon*/) {
  x[x.size() / 3] = std::numeric_limits<double>::quiet_NaN();
}

void put_infinities(Elements x, size_t /*row_length*/, double /*epsilon*/) {
  x.back() = -infinity;
  x[x.size() / 3] = infinity;
}

void stretch_to_a_thousand(Elements x, size_t /*row_length*/, double /*epsilon*/) {
  // Ordinary values lie within ±3. Exp overflows a float at 89, which Cosh and Sinh must not at 89.2.
  for (double& element : x) element *= 333;
  x.front() = 1000;
  x.back() = -1000;
}

/// The differences between the elements still have three digits.
void add_offset(Elements x, size_t /*row_length*/, double epsilon) {
  for (double& element : x) element += 0.001 / epsilon;
}

void set_zeros(Elements x, size_t /*row_length*/, double /*epsilon*/) { std::ranges::fill(x, 0); }

void mask_first_row(Elements x, size_t row_length, double /*epsilon*/) {
  std::ranges::fill(x.first(row_length), -infinity);
}

void put_poles(Elements x, size_t /*row_length*/, double /*epsilon*/) {
  x.front() = std::numbers::pi / 2;
  x.back() = -std::numbers::pi / 2;
}

/// The limits of every type, and the first integers that a float, an int32 and a double can't hold. A cast to a narrow
/// type wraps them, which gives its own limits and small numbers.
Tensor extreme_integers(const Tensor& ordinary, size_t turn) {
  const uint64_t sign_bit = uint64_t{1} << (bit_width(ordinary.type()) - 1);
  const std::array<uint64_t, 11> extremes{sign_bit - 1,
                                          3,
                                          sign_bit,
                                          (uint64_t{1} << 24) + 1,
                                          ~uint64_t{0},
                                          (uint64_t{1} << 31) + 5,
                                          2,
                                          (uint64_t{1} << 53) + 1,
                                          -(uint64_t{1} << 31) - 7,
                                          (uint64_t{1} << 28) + 1,
                                          1};
  Tensor numbers = Tensor::uninitialized(DataType::uint64, ordinary.shape());
  for (size_t i = 0; uint64_t& number : numbers.mutable_values<uint64_t>()) {
    number = extremes[(i + turn * (1 + i / extremes.size())) % extremes.size()];
    ++i;
  }
  return cast(numbers, ordinary.type());
}

size_t row_length_of(const Tensor& tensor) { return static_cast<size_t>(tensor.rank() == 0 ? 1 : tensor.dim(-1)); }

Tensor with_doubles_changed(const Tensor& tensor, const std::function<void(Elements)>& change) {
  std::vector<double> elements = tensor.doubles();
  change(elements);
  return cast(Tensor::of(tensor.shape(), elements), tensor.type());
}

}  // namespace

Tensor Hardship::applied_to(const Tensor& ordinary, size_t turn) const {
  const DataType type = ordinary.type();
  const size_t row_length = row_length_of(ordinary);
  if (ordinary.size() == 0) return ordinary;
  if (is_float(type) && harden_floats) {
    return with_doubles_changed(ordinary, [&](Elements x) { harden_floats(x, row_length, epsilon(type)); });
  }
  if (!is_integer(type) && type != DataType::boolean) return ordinary;
  switch (integers) {
    case Integers::zeros: return {type, ordinary.shape()};
    case Integers::extremes: return is_integer(type) ? extreme_integers(ordinary, turn) : ordinary;
    case Integers::first_row_zero:
      return with_doubles_changed(ordinary, [&](Elements x) { std::ranges::fill(x.first(row_length), 0); });
    case Integers::kept: break;
  }
  return ordinary;
}

std::span<const Hardship> hardships() {
  using enum Hardship::Integers;
  static constexpr std::array all{
      Hardship{.name = "a NaN", .harden_floats = put_nan, .is_not_finite = true},
      Hardship{.name = "infinities", .harden_floats = put_infinities, .is_not_finite = true},
      Hardship{.name = "values up to ±1000", .harden_floats = stretch_to_a_thousand, .is_ill_conditioned = true},
      Hardship{.name = "a large offset", .harden_floats = add_offset, .is_ill_conditioned = true},
      Hardship{.name = "zeros", .harden_floats = set_zeros, .integers = zeros},
      Hardship{
          .name = "a masked row", .harden_floats = mask_first_row, .integers = first_row_zero, .is_not_finite = true},
      Hardship{.name = "±π/2", .harden_floats = put_poles},
      Hardship{.name = "large integers", .integers = extremes},
  };
  return all;
}

Tensor nudged(const Tensor& tensor, int turn) {
  if (!is_float(tensor.type())) return tensor;
  const double step = 4 * (turn + 1) * epsilon(tensor.type());
  std::mt19937 random(static_cast<uint32_t>(turn));
  return with_doubles_changed(tensor, [&](Elements x) {
    for (double& element : x) element *= random() % 2 == 0 ? 1 + step : 1 - step;
  });
}

}  // namespace onnxfix
