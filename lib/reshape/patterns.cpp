#include "reshape/patterns.h"

#include <cmath>
#include <ranges>

#include "exec/layout.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

constexpr int64_t first_opset_with_expand = 8;
constexpr int64_t first_opset_with_non_zero = 9;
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
  Value* positions = nullptr;
  if (emit.opset() >= first_opset_with_range) {
    positions = &emit("Range", {number(first), emitter.scalar(count + first), number(1)});
    if (rank == 1) return *positions;
  } else {
    Value& ones = emit("ConstantOfShape", {emitter.size(count)}, {{"value", Literal::of(Tensor::list(Ints{1}))}});
    positions = &emit("Add", {emit("NonZero", {ones}), number(first)});
  }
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

/// What is added to a tensor from one position to the next, by axis.
using Steps = std::map<size_t, Tensor>;

Tensor first_along(Tensor tensor, const std::vector<size_t>& axes) {
  for (const size_t axis : axes) tensor = first_along(tensor, axis);
  return tensor;
}

/// Nothing unless the step is the same all along `axes`, of which `axis` is one.
std::optional<Tensor> step_along(const Tensor& tensor, size_t axis, const std::vector<size_t>& axes) {
  const int64_t length = tensor.shape()[axis];
  const Tensor earlier = slice(tensor, static_cast<int64_t>(axis), 0, length - 1);
  std::vector<double> differences = slice(tensor, static_cast<int64_t>(axis), 1, length).doubles();
  std::ranges::transform(differences, earlier.doubles(), differences.begin(), std::minus{});
  const Tensor steps = Tensor::of(earlier.shape(), differences);
  const Tensor step = first_along(steps, axes);
  return broadcast_to(step, steps.shape()) == steps ? std::optional(step) : std::nullopt;
}

Builder stepping_from(const Tensor& origin, const Steps& steps, const Sizes& shape) {
  return [=](SizeEmitter& emitter) -> Value& {
    Emitter& emit = emitter.emit();
    Value* sum = &emit.constant(origin);
    for (const auto& [axis, step] : steps) {
      Value& positions = emit.cast(emit_positions(emitter, 0, shape[axis], axis, shape.size()), origin.type());
      sum = &emit("Add", {sum, emit("Mul", {positions, emit.constant(cast(step, origin.type()))})});
    }
    return *sum;
  };
}

/// A grid such as a detector adds to its boxes: each coordinate starts near 0, and counts along one of the axes.
std::optional<Builder> continue_grid(const Tensor& core, const std::vector<size_t>& axes, const Sizes& shape) {
  if (core.type() == DataType::boolean) return std::nullopt;
  const Tensor origin = first_along(core, axes);
  const auto is_near_zero = [](double number) { return std::abs(number) <= 1; };
  if (!std::ranges::all_of(origin.doubles(), is_near_zero)) return std::nullopt;

  Steps steps;
  std::vector<double> total(static_cast<size_t>(origin.size()));
  for (const size_t axis : axes) {
    const std::optional<Tensor> step = step_along(core, axis, axes);
    if (!step || !std::ranges::all_of(step->doubles(), [](double one) { return one == 0 || one == 1; }))
      return std::nullopt;
    std::ranges::transform(total, step->doubles(), total.begin(), std::plus{});
    steps.emplace(axis, *step);
  }
  if (std::ranges::count(total, 1) != origin.size()) return std::nullopt;
  return stepping_from(origin, steps, shape);
}

/// A square matrix in which an element depends only on how far it is from the diagonal, as in a causal mask, an
/// identity matrix or relative positions. A smaller one than 3x3 would be so by chance.
std::optional<Builder> continue_diagonals(const Tensor& core, size_t rows, size_t columns, const Sizes& shape) {
  const int64_t length = core.shape()[rows];
  if (length < 3 || core.shape()[columns] != length || core.size() != length * length) return std::nullopt;
  const std::vector<double> numbers = core.doubles();
  const auto is_given_by = [&](const std::function<double(int64_t distance)>& element) {
    return std::ranges::all_of(std::views::iota(int64_t{0}, length * length), [&](int64_t i) {
      return numbers[static_cast<size_t>(i)] == element(i % length - i / length);
    });
  };
  const auto emit_row = [=](SizeEmitter& emitter) -> Value& {
    return emit_positions(emitter, 0, shape[rows], rows, shape.size());
  };
  const auto emit_column = [=](SizeEmitter& emitter) -> Value& {
    return emit_positions(emitter, 0, shape[columns], columns, shape.size());
  };

  for (const int64_t sign : {1, -1}) {
    if (!is_given_by([&](int64_t distance) { return static_cast<double>(sign * distance); })) continue;
    return [=, type = core.type()](SizeEmitter& emitter) -> Value& {
      Value& row = emit_row(emitter);
      Value& column = emit_column(emitter);
      return emitter.emit().cast(emitter.emit()("Sub", sign == 1 ? Operands{column, row} : Operands{row, column}),
                                 type);
    };
  }

  // Below the diagonal, on it, and above it.
  const Tensor sides = take(core.reshaped({core.size()}), 0, Tensor::list(Ints{length, 0, 1}));
  const std::vector<double> side = sides.doubles();
  if (!is_given_by([&](int64_t distance) { return side[distance < 0 ? 0 : distance == 0 ? 1 : 2]; }))
    return std::nullopt;
  if (std::ranges::any_of(side, [&](double number) { return may_follow_from_length(number, length); }))
    return std::nullopt;
  return [=](SizeEmitter& emitter) -> Value& {
    Emitter& emit = emitter.emit();
    Value& row = emit_row(emitter);
    Value& column = emit_column(emitter);
    Value& sign = emit("Sign", {emit("Sub", {column, row})});
    return emit("Gather", {emit.constant(sides), emit("Add", {sign, emit.like(sign, 1)})});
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
  if (uneven.size() == 1 && opset >= first_opset_with_non_zero) make_core = continue_counting(core, uneven[0], shape);
  if (uneven.size() == 2 && opset >= first_opset_with_non_zero)
    make_core = continue_diagonals(core, uneven[0], uneven[1], shape);
  if (!make_core && opset >= first_opset_with_non_zero) make_core = continue_grid(core, uneven, shape);
  if (!make_core || (core.shape() == tensor.shape() && uneven == axes)) return make_core;
  return [make_core, shape](SizeEmitter& emitter) -> Value& {
    return emitter.emit()("Expand", {(*make_core)(emitter), emitter.list(shape)});
  };
}

std::optional<Builder> continue_indices(const Tensor& indices, const std::vector<size_t>& axes, const Sizes& shape) {
  const Tensor origin = first_along(indices, axes);
  const auto coordinates = static_cast<size_t>(indices.shape().back());
  Steps steps;
  for (const size_t axis : axes) {
    std::vector<double> own(coordinates);
    own.at(axis) = 1;
    const Tensor step = Tensor::of({indices.shape().back()}, own);
    const bool starts_at_zero =
        std::ranges::all_of(origin.ints() | std::views::drop(axis) | std::views::stride(coordinates),
                            [](int64_t index) { return index == 0; });
    const bool counts =
        indices.shape()[axis] == 1 || step_along(indices, axis, axes) == broadcast_to(step, origin.shape());
    if (!starts_at_zero || !counts) return std::nullopt;
    steps.emplace(axis, step);
  }
  return stepping_from(origin, steps, shape);
}

}  // namespace onnxfix
