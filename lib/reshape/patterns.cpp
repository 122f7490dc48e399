#include "reshape/patterns.h"

#include <cmath>

#include "exec/layout.h"

namespace onnxfix {
namespace {

constexpr int64_t first_opset_with_expand = 8;
constexpr int64_t first_opset_with_range = 11;

Tensor first_along(const Tensor& tensor, size_t axis) { return slice(tensor, static_cast<int64_t>(axis), 0, 1); }

bool is_uniform_along(const Tensor& tensor, size_t axis) {
  return broadcast_to(first_along(tensor, axis), tensor.shape()) == tensor;
}

/// Without what is only repeated.
Tensor without_repeats(Tensor tensor) {
  for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    if (is_uniform_along(tensor, axis)) tensor = first_along(tensor, axis);
  }
  return tensor;
}

/// The numbers from `first` on, along one axis of this rank.
Value& emit_positions(SizeEmitter& emitter, int64_t first, const Size& count, size_t axis, size_t rank) {
  Emitter& emit = emitter.emit();
  const auto number = [&](int64_t value) -> Value& { return emit.constant(Tensor::scalar(value)); };
  Value& positions = emit("Range", {number(first), emitter.scalar(count + first), number(1)});
  if (rank == 1) return positions;
  Ints shape(rank, 1);
  shape[axis] = -1;
  return emit("Reshape", {positions, emit.ints(shape)});
}

/// Position ids begin at 0, or a little later where the first are kept for padding.
std::optional<Builder> continue_counting(const Tensor& core, size_t axis, const Sizes& shape) {
  const std::vector<double> numbers = core.doubles();
  const double first = numbers.front();
  if (core.size() != core.shape()[axis] || core.type() == DataType::boolean) return std::nullopt;
  if (first != 0 && first != 1 && first != 2) return std::nullopt;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != first + static_cast<double>(i)) return std::nullopt;
  }
  return [=, type = core.type()](SizeEmitter& emitter) -> Value& {
    return emitter.emit().cast(emit_positions(emitter, static_cast<int64_t>(first), shape[axis], axis, shape.size()),
                               type);
  };
}

/// The diagonal goes with either side. A smaller matrix would be triangular by chance.
std::optional<Builder> continue_triangle(const Tensor& core, size_t rows, size_t columns, const Sizes& shape) {
  const int64_t length = core.shape()[rows];
  if (length < 3 || core.shape()[columns] != length || core.size() != length * length) return std::nullopt;
  const std::vector<double> numbers = core.doubles();
  const double above = numbers[1];
  const double below = numbers[static_cast<size_t>(length)];
  const bool diagonal_is_below = numbers[0] == below;
  for (int64_t i = 0; i < length * length; ++i) {
    const auto [row, column] = std::div(i, length);
    const bool is_above = column > row || (column == row && !diagonal_is_below);
    if (numbers[static_cast<size_t>(i)] != (is_above ? above : below)) return std::nullopt;
  }
  const Tensor sides = take(core.reshaped({core.size()}), 0, Tensor::list(Ints{length, 1}));
  return [=](SizeEmitter& emitter) -> Value& {
    Emitter& emit = emitter.emit();
    Value& row = emit_positions(emitter, 0, shape[rows], rows, shape.size());
    Value& column = emit_positions(emitter, diagonal_is_below ? 0 : 1, shape[columns], columns, shape.size());
    return emit("Gather", {emit.constant(sides), emit.cast(emit("Greater", {column, row}), DataType::int64)});
  };
}

}  // namespace

bool may_follow_from_length(double number, int64_t length) {
  const auto is_near = [&](double candidate) { return std::abs(std::abs(number) - candidate) <= 1e-4 * candidate; };
  return std::ranges::any_of(std::array{length, length - 1}, [&](int64_t count) {
    const auto n = static_cast<double>(count);
    return count > 2 && (is_near(n) || is_near(1 / n) || is_near(n / 2) || is_near(2 / n));
  });
}

std::optional<Builder> continue_pattern(const Tensor& tensor, const std::vector<size_t>& axes, const Sizes& shape,
                                        int64_t opset) {
  if (tensor.size() == 0 || tensor.type() == DataType::string || opset < first_opset_with_expand) return std::nullopt;
  const Tensor core = without_repeats(tensor);
  std::vector<size_t> uneven;
  std::ranges::copy_if(axes, std::back_inserter(uneven), [&](size_t axis) { return core.shape()[axis] > 1; });

  // The weights of a mean are the same everywhere, but not at every size.
  const auto is_old_size = [&](int64_t length) { return may_follow_from_length(core.only_double(), length); };
  int64_t area = 1;
  for (const size_t axis : axes) {
    area *= tensor.shape()[axis];
    if (core.size() == 1 && (is_old_size(tensor.shape()[axis]) || is_old_size(area))) return std::nullopt;
  }

  std::optional<Builder> make_core;
  if (uneven.empty()) make_core = [core](SizeEmitter& emitter) -> Value& { return emitter.emit().constant(core); };
  if (uneven.size() == 1 && opset >= first_opset_with_range) make_core = continue_counting(core, uneven[0], shape);
  if (uneven.size() == 2 && opset >= first_opset_with_range)
    make_core = continue_triangle(core, uneven[0], uneven[1], shape);
  if (!make_core || (core.shape() == tensor.shape() && uneven == axes)) return make_core;
  return [make_core, shape](SizeEmitter& emitter) -> Value& {
    return emitter.emit()("Expand", {(*make_core)(emitter), emitter.list(shape)});
  };
}

}  // namespace onnxfix
