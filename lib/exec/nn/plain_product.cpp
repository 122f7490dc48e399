#include "exec/nn/plain_product.h"

#include <array>

#include "exec/nn/loops.h"

namespace onnxfix {
namespace {

/// An element that may lie misaligned in a file.
template <class T>
struct [[gnu::packed, gnu::may_alias]] Misaligned {
  T value;
};

template <class T>
T load(const T* elements, int64_t index) {
  return reinterpret_cast<const Misaligned<T>*>(elements)[index].value;
}

/// Some rows of b, two vector registers wide. It fits the first cache.
template <class T>
struct Strip {
  using Vector [[gnu::vector_size(32)]] = T;
  static constexpr int64_t lanes = 32 / sizeof(T), width = 2 * lanes, depth = 256, height = 6;

  union Row {
    Vector vectors[2];
    T elements[width];
  };

  alignas(64) std::array<Row, depth> rows;
  int64_t row_count, column_count;

  void fill(MatrixView<T> b) {
    if (column_count < width) std::fill_n(rows.begin(), row_count, Row{});
    for (int64_t l = 0; l < row_count; ++l) {
      for_each_strided(
          column_count, b.transposed ? b.stride : 1,
          [to = rows[l].elements, from = b.from(l, 0).data](int64_t j, int64_t at) { to[j] = load(from, at); });
    }
  }

  /// Adds the product of up to `height` rows of a with the strip to c. The sums stay in registers.
  void add_product(MatrixView<T> a, int64_t a_rows, T* c, int64_t c_stride) const {
    const T* factors[height];
    for (int64_t i = 0; i < height; ++i) factors[i] = a.from(std::min(i, a_rows - 1), 0).data;
    const int64_t step = a.transposed ? a.stride : 1;
    Vector left[height] = {}, right[height] = {};
    for (int64_t l = 0; l < row_count; ++l) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < height; ++i) {
        left[i] += load(factors[i], l * step) * rows[l].vectors[0];
        right[i] += load(factors[i], l * step) * rows[l].vectors[1];
      }
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < height; ++i) {
      const Row sums{{left[i], right[i]}};
      if (i < a_rows) for_each_lane(column_count, [&, to = c + i * c_stride](int64_t j) { to[j] += sums.elements[j]; });
    }
  }
};

template <class T>
void add_by_strips(const Product<T>& p) {
  Strip<T> strip;
  // With few rows to multiply, the time goes into fetching b, and the CPU looks ahead in only so many of its rows.
  const int64_t depth = p.m < 32 && !p.b.transposed ? 32 : strip.depth;
  for (int64_t l = 0; l < p.k; l += depth) {
    for (int64_t j = 0; j < p.n; j += strip.width) {
      strip.row_count = std::min(depth, p.k - l);
      strip.column_count = std::min(strip.width, p.n - j);
      strip.fill(p.b.from(l, j));
      for (int64_t i = 0; i < p.m; i += strip.height) {
        strip.add_product(p.a.from(i, l), p.m - i, p.c + i * p.c_stride + j, p.c_stride);
      }
    }
  }
}

template <class T>
void add_by_dot_products(const Product<T>& p) {
  for (int64_t j = 0; j < p.n; ++j) {
    for (int64_t i = 0; i < p.m; ++i) {
      const T *row = p.a.from(i, 0).data, *column = p.b.from(0, j).data;
      p.c[i * p.c_stride + j] += sum_of<T>(p.k, [=](int64_t l) { return load(row, l) * load(column, l); });
    }
  }
}

}  // namespace

template <class T>
void add_plain_product(const Product<T>& p) {
  // Making a strip doesn't pay if it is hardly used.
  const bool are_dense = !p.a.transposed && (p.b.transposed || p.b.stride == 1);
  if (are_dense && std::min(p.m, p.n) <= 2) return vectorized([&] { add_by_dot_products(p); });
  vectorized([&] { add_by_strips(p); });
}

template void add_plain_product(const Product<float>&);
template void add_plain_product(const Product<double>&);
template void add_plain_product(const Product<uint32_t>&);
template void add_plain_product(const Product<uint64_t>&);

}  // namespace onnxfix
