#include "exec/nn/matrix_product.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include <new>
#include <optional>

#include "base/budget.h"
#include "base/parallel.h"
#include "exec/broadcast.h"
#include "exec/nn/loops.h"
#include "exec/nn/plain_product.h"
#include "exec/scalar.h"
#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

template <class T>
void clear(const Product<T>& p) {
  for (int64_t i = 0; i < p.m; ++i) std::fill_n(p.c + i * p.c_stride, p.n, Sum<T>{});
}

template <class T>
void multiply_tile(const Product<T>& p) {
  if (!p.accumulate) clear(p);
  add_plain_product(p);
}

// oneDNN is twice as fast, but its first call generates code, for longer than a small model runs. The choice
// depends on sizes alone, so that the same node always gives the same bits.
constexpr int64_t least_cost_for_onednn = 1'000'000;

void multiply_tile(const Product<float>& p) {
  if (p.whole_cost < least_cost_for_onednn) return multiply_tile<float>(p);
  // The tiles are our unit of parallelism: oneDNN's OpenMP threads would spin on a busy machine.
  [[maybe_unused]] thread_local const bool is_single_threaded = (omp_set_num_threads(1), true);
  const dnnl_status_t status =
      dnnl_sgemm(p.a.transposed ? 'T' : 'N', p.b.transposed ? 'T' : 'N', p.m, p.n, p.k, 1, p.a.data, p.a.stride,
                 p.b.data, p.b.stride, p.accumulate ? 1 : 0, p.c, p.c_stride);
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success) throw Unsupported("oneDNN can't multiply {}x{} by {}x{}", p.m, p.k, p.k, p.n);
}

MatrixView<float> widen(MatrixView<Centered> matrix, int64_t rows, int64_t columns, float* wide) {
  if (matrix.transposed) std::swap(rows, columns);
  vectorized([=] {
    for (int64_t i = 0; i < rows; ++i) {
      for_each_lane(columns, [=](int64_t j) { wide[i * columns + j] = matrix.data[i * matrix.stride + j]; });
    }
  });
  return {wide, columns, matrix.transposed};
}

// oneDNN's integer product saturates on CPUs without VNNI. Its float product is exact while sums stay below 2^24.
void multiply_tile(const Product<Centered>& p) {
  constexpr int64_t exact_terms = 256;
  static_assert(exact_terms * 255 * 255 < 1 << 24);
  if (!p.accumulate) clear(p);
  Scratch<float> a({p.m, exact_terms}), b({exact_terms, p.n}), c({p.m, p.n});
  for (int64_t l = 0; l < p.k; l += exact_terms) {
    const int64_t k = std::min(exact_terms, p.k - l);
    multiply_tile(Product<float>{p.m, p.n, k, widen(p.a.from(0, l), p.m, k, a.data()),
                                 widen(p.b.from(l, 0), k, p.n, b.data()), c.data(), p.n, false, p.whole_cost});
    vectorized([&] {
      for (int64_t i = 0; i < p.m; ++i) {
        for_each_lane(p.n, [sums = p.c + i * p.c_stride, terms = c.data() + i * p.n](int64_t j) {
          sums[j] = scalar::add(sums[j], static_cast<int32_t>(terms[j]));
        });
      }
    });
  }
}

/// The size of equal parts of at most about `limit`, in whole vector registers.
int64_t even_part(int64_t size, int64_t limit) { return ceil_div(ceil_div(size, ceil_div(size, limit)), 16) * 16; }

/// One matrix of a tensor, of which only a panel of successive stored rows is resident at a time.
template <class T>
class Operand {
 public:
  Operand(const Tensor& tensor, int64_t matrix, bool transposed)
      : tensor_(tensor), first_row_(matrix * tensor.dim(-2)), transposed_(transposed) {}

  /// The most rows, and the most columns, that `part` may be asked for.
  int64_t row_limit() const { return transposed_ ? tensor_.dim(-1) : panel_rows(); }
  int64_t column_limit() const { return transposed_ ? panel_rows() : tensor_.dim(-1); }

  MatrixView<T> part(int64_t row, int64_t rows, int64_t column, int64_t columns) {
    if (transposed_) std::swap(row, column), std::swap(rows, columns);
    const int64_t width = tensor_.dim(-1), start = (first_row_ + row) * width;
    if (tensor_.type() == data_type_of<T> && tensor_.size() <= panel_size) {
      return {matrix_data<T>(tensor_) + start + column, width, transposed_};
    }
    if (!panel_ || start != panel_start_) {
      const auto cell = static_cast<int64_t>(element_size(tensor_.type()));
      panel_.reset();
      panel_ =
          cast(Tensor::view(tensor_.type(), {rows, width}, tensor_.bytes().slice(start * cell, rows * width * cell)),
               data_type_of<T>);
      panel_start_ = start;
    }
    return {matrix_data<T>(*panel_) + column, width, transposed_};
  }

 private:
  static constexpr int64_t panel_size = int64_t{4} << 20;

  int64_t panel_rows() const { return std::max<int64_t>(1, panel_size / tensor_.dim(-1)); }

  const Tensor& tensor_;
  int64_t first_row_;
  bool transposed_;
  std::optional<Tensor> panel_;
  int64_t panel_start_ = 0;
};

template <class T>
void multiply_by_panels(int64_t m, int64_t n, int64_t k, Operand<T> a, Operand<T> b, Sum<T>* c) {
  const int64_t m_step = a.row_limit(), n_step = b.column_limit(), k_step = std::min(a.column_limit(), b.row_limit());
  for (int64_t i = 0; i < m; i += m_step) {
    for (int64_t j = 0; j < n; j += n_step) {
      for (int64_t l = 0; l < k; l += k_step) {
        const int64_t rows = std::min(m_step, m - i), columns = std::min(n_step, n - j),
                      terms = std::min(k_step, k - l);
        gemm<T>({rows, columns, terms, a.part(i, rows, l, terms), b.part(l, terms, j, columns), c + i * n + j, n, l > 0,
                 product_cost(m, n, k)});
      }
    }
  }
}

Shape batch_dims(const Tensor& matrices) { return {matrices.shape().begin(), matrices.shape().end() - 2}; }

/// Which matrix of an operand goes with that index in the broadcast batch.
int64_t matrix_index(const Tensor& operand, const Shape& batch, int64_t index) {
  int64_t result = 0, stride = 1;
  auto extent = batch.rbegin();
  for (int64_t axis = operand.rank() - 3; axis >= 0; --axis, index /= *extent++) {
    result += index % operand.dim(axis) * stride;
    stride *= operand.dim(axis);
  }
  return result;
}

template <class T>
Tensor batched_product(const Tensor& a, const Tensor& b, Transposed transposed) {
  const int64_t m = a.dim(transposed.a ? -1 : -2), k = a.dim(transposed.a ? -2 : -1), n = b.dim(transposed.b ? -2 : -1);
  const int64_t b_rows = b.dim(transposed.b ? -1 : -2);
  require(k == b_rows, "a matrix of {} columns can't multiply one of {} rows", k, b_rows);
  const Shape batch = broadcast_shape(batch_dims(a), batch_dims(b));
  Shape shape = batch;
  shape.insert(shape.end(), {m, n});
  if (k == 0 || element_count(shape) == 0) return {data_type_of<Sum<T>>, shape};

  // A batch that shares its right operand is one tall matrix.
  if (element_count(batch) > 1 && b.size() == k * n && !transposed.a) {
    return batched_product<T>(a.reshaped({a.size() / k, k}), b, transposed).reshaped(shape);
  }
  Tensor result = Tensor::uninitialized(data_type_of<Sum<T>>, shape);
  Sum<T>* c = result.mutable_values<Sum<T>>().data();
  parallel_each(element_count(batch), product_cost(m, n, k), [&](int64_t i) {
    multiply_by_panels<T>(m, n, k, {a, matrix_index(a, batch, i), transposed.a},
                          {b, matrix_index(b, batch, i), transposed.b}, c + i * m * n);
  });
  return result;
}

Tensor typed_product(const Tensor& a, const Tensor& b, Transposed transposed) {
  const DataType type = a.type();
  if (is_narrow_float(type)) return batched_product<float>(a, b, transposed);
  if (type == DataType::int32 || type == DataType::int64) {
    // Unsigned arithmetic gives the same bits, and may overflow.
    const DataType bits = type == DataType::int32 ? DataType::uint32 : DataType::uint64;
    return typed_product(a.reinterpreted(bits), b.reinterpreted(bits), transposed).reinterpreted(type);
  }
  return dispatch(TypeList<float, double, Centered, uint32_t, uint64_t>{}, type,
                  [&]<class T> { return batched_product<T>(a, b, transposed); });
}

}  // namespace

template <class T>
void gemm(const Product<T>& p) {
  if (p.m == 0 || p.n == 0) return;
  if (p.k == 0) return p.accumulate ? void() : clear(p);
  // Each tile packs its share of both operands anew, so smaller ones would waste time.
  const int64_t height = even_part(p.m, 256), width = even_part(p.n, 384), across = ceil_div(p.n, width);
  parallel_each(ceil_div(p.m, height) * across, product_cost(height, width, p.k), [&](int64_t tile) {
    const int64_t i = tile / across * height, j = tile % across * width;
    multiply_tile(Product<T>{std::min(height, p.m - i), std::min(width, p.n - j), p.k, p.a.from(i, 0), p.b.from(0, j),
                             p.c + i * p.c_stride + j, p.c_stride, p.accumulate, p.whole_cost});
  });
}

template void gemm(const Product<float>&);
template void gemm(const Product<double>&);
template void gemm(const Product<Centered>&);

void prepare_large_products() {
  constexpr int64_t n = 64;
  const std::vector<float> zeros(n * n);
  std::vector<float> result(n * n);
  const MatrixView<float> operand{zeros.data(), n};
  multiply_tile(Product<float>{n, n, n, operand, operand, result.data(), n, false, least_cost_for_onednn});
}

Tensor matmul(const Tensor& a, const Tensor& b, Transposed transposed) {
  require(a.rank() > 0 && b.rank() > 0, "a scalar is not a matrix");
  const auto computed_in = [](const Tensor& x) { return is_narrow_float(x.type()) ? DataType::float32 : x.type(); };
  require(computed_in(a) == computed_in(b), "the operands are {} and {}", a.type(), b.type());
  const bool is_row = a.rank() == 1, is_column = b.rank() == 1;
  const Tensor result = typed_product(is_row ? a.reshaped({1, a.size()}) : a, is_column ? b.reshaped({1, b.size()}) : b,
                                      {transposed.a && !is_row, transposed.b || is_column});
  Shape shape = result.shape();
  if (is_row) shape.erase(shape.end() - 2);
  if (is_column) shape.pop_back();
  return result.reshaped(shape);
}

}  // namespace onnxfix
