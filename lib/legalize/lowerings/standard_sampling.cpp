// GridSample and Resize, as the elements that they read and their weights, and AffineGrid.

#include <ranges>

#include "exec/kernel_table.h"
#include "ir/cast.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

using enum DataType;

struct Tap {
  Value* index;
  Value* weight;
  /// Where the index lies within the image. Null if it always does.
  Value* exists = nullptr;
};

class GridSampler {
 public:
  explicit GridSampler(Sketch& sketch)
      : s(sketch),
        type_(s.element(s.input(1)) == float64 ? float64 : float32),
        aligns_corners_(s.attributes.flag("align_corners")),
        mode_(s.attributes.get<std::string>("mode", "linear")),
        padding_(s.attributes.get<std::string>("padding_mode", "zeros")) {}

  /// Reads rows of a table with a column for each channel, and a row for each pixel of each image.
  Value& sample() {
    Value& x = s.input(0);
    const int64_t rank = s.rank(x);
    if (!is_float(s.element(x)) || rank < 3 || rank > 5) s.decline("it samples no floats on 1 to 3 axes");
    Ints channels_last{0}, channels_first{0, rank - 1};
    channels_last.append_range(counting(2, rank));
    channels_last.push_back(1);
    channels_first.append_range(counting(1, rank - 1));
    Value& table = s("Flatten", {s("Transpose", {s.cast(x, type_)}, {{"perm", channels_last}})}, {{"axis", rank - 1}});

    std::vector<Tap> taps;
    for (int64_t axis = 2; axis < rank; ++axis) {
      // The grid lists the last axis first.
      Value& column = s.constant(Tensor::scalar(rank - 1 - axis));
      Value& coordinate = finite(s("Gather", {s.cast(s.input(1), type_), column}, {{"axis", rank - 1}}));
      if (taps.empty()) taps = {{&positions_along(s, coordinate, 0), nullptr}};
      taps = combined(taps, length_of(s, x, axis), coordinate);
    }
    Value* sum = nullptr;
    for (const Tap& tap : taps) {
      Value* pixels = &s("Gather", {table, tap.index});
      // A weight of 0 wouldn't do, since it keeps a NaN at the edge.
      if (tap.exists) pixels = &s("Where", {unsqueezed(s, *tap.exists, {rank - 1}), pixels, number(0)});
      Value& term = s("Mul", {pixels, unsqueezed(s, *tap.weight, {rank - 1})});
      sum = sum ? &s("Add", {sum, term}) : &term;
    }
    return s.cast(s("Transpose", {sum}, {{"perm", channels_first}}), s.element(x));
  }

 private:
  Value& number(double value) { return s.scalar(type_, value); }
  Value& plus(Value& x, double value) { return s("Add", {x, number(value)}); }
  Value& times(Value& x, double value) { return s("Mul", {x, number(value)}); }

  /// As in onnxruntime, a coordinate that is no number stands for the first edge.
  Value& finite(Value& coordinate) {
    return s("Where", {s("Less", {s("Abs", {coordinate}), number(HUGE_VAL)}), coordinate, number(-1)});
  }

  /// Each of the taps so far with each of those along one more axis.
  std::vector<Tap> combined(const std::vector<Tap>& outer, Value& length, Value& coordinate) {
    Value& size = s.cast(length, type_);
    Value& last = plus(size, -1);
    Value& scaled = s("Mul", {plus(coordinate, 1), aligns_corners_ ? last : size});
    std::vector<Tap> taps;
    for (const Tap& near : neighbours(times(aligns_corners_ ? scaled : plus(scaled, -1), 0.5))) {
      const Tap inner = inside(near, size, last);
      for (const Tap& tap : outer) {
        Value* weight = inner.weight;
        if (tap.weight) weight = &s("Mul", {tap.weight, weight});
        Value* exists = tap.exists ? &s("And", {tap.exists, inner.exists}) : inner.exists;
        taps.emplace_back(&s("Add", {s("Mul", {tap.index, length}), inner.index}), weight, exists);
      }
    }
    return taps;
  }

  std::vector<Tap> neighbours(Value& position) {
    if (mode_ == "nearest") return {{&s("Round", {position}), &s("Expand", {number(1), s("Shape", {position})})}};
    Value& below = s("Floor", {position});
    Value& past = s("Sub", {position, below});
    Value& ahead = s("Sub", {number(1), past});
    if (mode_.ends_with("linear")) return {{&below, &ahead}, {&plus(below, 1), &past}};
    // Keys' cubic with a = -0.75, for a distance t and for 1 + t.
    const auto close = [&](Value& t) { return &plus(s("Mul", {plus(times(t, 1.25), -2.25), s("Mul", {t, t})}), 1); };
    const auto far = [&](Value& t, Value& rest) { return &times(s("Mul", {t, s("Mul", {rest, rest})}), -0.75); };
    return {{&plus(below, -1), far(past, ahead)},
            {&below, close(past)},
            {&plus(below, 1), close(ahead)},
            {&plus(below, 2), far(ahead, past)}};
  }

  /// The tap with an index that exists, as an integer.
  Tap inside(Tap tap, Value& size, Value& last) {
    if (padding_ == "zeros") {
      tap.exists = &s("And", {s("Greater", {tap.index, number(-1)}), s("Less", {tap.index, size})});
    } else if (padding_ == "reflection") {
      Value& period = s("Max", {times(aligns_corners_ ? last : size, 2), number(1)});
      Value& forth = s("Sub", {tap.index, s("Mul", {s("Floor", {s("Div", {tap.index, period})}), period})});
      tap.index = &s("Min", {forth, s("Sub", {plus(period, aligns_corners_ ? 0 : -1), forth})});
    }
    return {&s.cast(s("Min", {s("Relu", {tap.index}), last}), int64), tap.weight, tap.exists};
  }

  Sketch& s;
  DataType type_;
  bool aligns_corners_;
  std::string mode_, padding_;
};

Operands grid_sample(Sketch& s) { return {GridSampler(s).sample()}; }

/// Each axis adds its column of the matrix, times its coordinates from -1 to 1.
Operands affine_grid(Sketch& s) {
  Value& theta = s.input(0);
  const DataType type = s.element(theta);
  const int64_t rank = s.size(s.input(1), 0) - 2;
  require(rank == 2 || rank == 3, "its size must have 4 or 5 entries");
  const auto column = [&](int64_t i) -> Value& {
    Value& entries = s("Gather", {theta, s.constant(Tensor::scalar(i))}, {{"axis", 2}});
    return s("Unsqueeze", {entries}, {{"axes", counting(1, rank + 1)}});
  };
  Value* grid = &column(rank);
  for (int64_t i = 0; i < rank; ++i) {
    Value& length = s("Gather", {s.input(1), s.constant(Tensor::scalar(rank + 1 - i))});
    Value& doubled = s("Range", {s.scalar(int64, 0), s("Add", {length, length}), s.scalar(int64, 2)});
    Value *numerators = &s.cast(doubled, type), *denominator = &s.cast(length, type);
    Value& one = s.scalar(type, 1);
    if (s.attributes.flag("align_corners")) {
      denominator = &s("Max", {s("Sub", {denominator, one}), one});
    } else {
      numerators = &s("Add", {numerators, one});
    }
    Value& line =
        s("Unsqueeze", {s("Sub", {s("Div", {numerators, denominator}), one})}, {{"axes", counting(1, i + 2)}});
    grid = &s("Add", {grid, s("Mul", {line, column(i)})});
  }
  return {grid};
}

/// What the node does to the rows of a matrix if they lie along its `position`th resized axis.
Tensor resized_rows(Sketch& s, const Tensor& matrix, size_t position) {
  const bool by_sizes = s.optional_input(3) && s.size(s.input(3), 0) > 0;
  const Tensor targets = s.content(s.input(by_sizes ? 3 : 2));
  require(std::cmp_less(position, targets.size()), "it has too few scales or sizes");
  std::vector<Datum> inputs(4);
  inputs[0] = matrix;
  inputs[by_sizes ? 3 : 2] = Tensor::list(std::vector{targets.doubles()[position]});
  Attributes attributes = s.attributes;
  attributes.set({"axes", Ints{0}});
  return find_kernel("Resize", 19)->kernel({s.original, attributes, inputs}).at(0).tensor();
}

/// Multiplies an axis of `x` by a matrix, without touching the elements whose weight is 0. A MatMul would turn a whole
/// row into NaN for one NaN or infinity in it.
Value& weighted_along(Sketch& s, Value& x, int64_t axis, const Tensor& matrix) {
  const auto rows = matrix.values<float>() | std::views::chunk(matrix.dim(1));
  int64_t width = 1;
  for (const auto row : rows) width = std::max(width, std::ranges::ssize(row) - std::ranges::count(row, 0.0F));

  Ints indices;
  Floats weights;
  for (const auto row : rows) {
    const size_t first = indices.size();
    for (const auto [index, weight] : std::views::enumerate(row)) {
      if (weight == 0) continue;
      indices.push_back(index);
      weights.push_back(weight);
    }
    if (indices.size() == first) s.decline("an element of its result reads none of its input");
    // A row with fewer taps than the others reads its last one again, and shares out the weight.
    while (std::cmp_less(indices.size() - first, width)) {
      weights.back() /= 2;
      indices.push_back(indices.back());
      weights.push_back(weights.back());
    }
  }
  Shape shape{matrix.dim(0), width};
  Value& taps = s("Gather", {x, s.constant(Tensor::of(shape, indices))}, {{"axis", axis}});
  shape.resize(static_cast<size_t>(s.rank(x) - axis + 1), 1);
  Value& terms = s("Mul", {taps, s.constant(cast(Tensor::of(shape, weights), s.element(x)))});
  return s("ReduceSum", {terms}, {{"axes", Ints{axis + 1}}, {"keepdims", 0}});
}

/// With fixed sizes, resizing an axis is a Gather, or a product with the resized identity matrix.
Operands resize(Sketch& s) {
  if (s.attributes.get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize" ||
      s.attributes.get<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch") {
    s.decline("its axes depend on more than their sizes");
  }
  Value& x = s.input(0);
  const int64_t rank = s.rank(x);
  const bool is_nearest = s.attributes.get<std::string>("mode", "nearest") == "nearest";
  const auto scales = s.analysis().constant(s.optional_input(2) ? s.input(2) : s.input(3));
  Value* y = &x;
  for (size_t position = 0; const int64_t listed : s.attributes.get<Ints>("axes", counting(0, rank))) {
    const size_t own = position++;
    const int64_t axis = checked_axis(listed, rank);
    if (scales && is_float(scales->type()) && std::cmp_less(own, scales->size()) && scales->doubles()[own] == 1)
      continue;
    const int64_t length = s.size(x, axis);
    if (is_nearest) {
      const Tensor indices = resized_rows(s, Tensor::list(counting(0, length)), own);
      if (indices.ints() != counting(0, length)) y = &s("Gather", {y, s.constant(indices)}, {{"axis", axis}});
      continue;
    }
    constexpr int64_t longest = 4096;
    if (!is_float(s.element(x)) || length > longest) s.decline("only short axes of floats can be resized otherwise");
    Tensor identity(float32, {length, length});
    for (int64_t i = 0; i < length; ++i) identity.mutable_values<float>()[i * length + i] = 1;
    const Tensor weights = resized_rows(s, identity, own);
    if (weights != identity) y = &weighted_along(s, *y, axis, weights);
  }
  return {y};
}

}  // namespace

Lowerings standard_sampling_lowerings() {
  return {{"AffineGrid", affine_grid}, {"GridSample", grid_sample}, {"Resize", resize}};
}

}  // namespace onnxfix
