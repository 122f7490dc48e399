#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "ir/data_type.h"

namespace onnxfix {

using Ints = std::vector<int64_t>;
using Floats = std::vector<float>;
using Strings = std::vector<std::string>;
using Shape = Ints;

/// The product of the dims. Throws Invalid on a negative dim, or if the dims that aren't 0 overflow.
int64_t element_count(std::span<const int64_t> shape);

/// "[2,3]"
std::string to_string(std::span<const int64_t> numbers);

/// A dense row-major array. Copies share their elements, so only whoever made a tensor writes to it.
class Tensor {
 public:
  /// Filled with zeros. Counts against the memory budget.
  Tensor(DataType type, Shape shape);
  /// For a caller that writes every element.
  static Tensor uninitialized(DataType type, Shape shape);
  /// A view of elements that lie elsewhere, as a weight lies in its file.
  static Tensor view(DataType type, Shape shape, Bytes elements);

  template <class T>
  static Tensor of(Shape shape, const std::vector<T>& elements) {
    Tensor tensor = uninitialized(data_type_of<T>, {std::ssize(elements)});
    std::ranges::copy(elements, tensor.mutable_values<T>().begin());
    return tensor.reshaped(std::move(shape));
  }
  template <class T>
  static Tensor list(const std::vector<T>& elements) {
    return of({std::ssize(elements)}, elements);
  }
  template <class T>
  static Tensor scalar(const T& element) {
    return of<T>({}, {element});
  }

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t size() const { return size_; }
  /// A negative axis counts from the end. Throws Invalid if there is no such axis.
  int64_t dim(int64_t axis) const;

  /// The same elements in another shape. Throws Invalid if their number differs.
  Tensor reshaped(Shape shape) const;
  /// The same bits as another type of the same element size.
  Tensor reinterpreted(DataType type) const;

  /// The elements. Throws Invalid unless T is their type.
  template <class T>
  std::span<const T> values() const {
    expect(data_type_of<T>);
    return cells<T>();
  }
  template <class T>
  std::span<T> mutable_values() {
    expect(data_type_of<T>);
    return mutable_cells<T>();
  }

  /// The elements as any type of their size: see `dispatch_cell`.
  template <class Cell>
  std::span<const Cell> cells() const {
    return {static_cast<const Cell*>(aligned(sizeof(Cell))), static_cast<size_t>(size_)};
  }
  template <class Cell>
  std::span<Cell> mutable_cells() {
    return {static_cast<Cell*>(aligned(sizeof(Cell))), static_cast<size_t>(size_)};
  }

  /// The elements where they lie. In a file they may be misaligned, and `values` would copy them all:
  /// this is for kernels that read a large weight once, or only a part of it. Not for strings.
  Bytes bytes() const;

  /// The elements converted to int64, whatever their type: for shapes, axes and indices.
  Ints ints() const;
  std::vector<double> doubles() const;
  /// The one element, converted. Throws Invalid if there are more or none.
  int64_t only_int() const;
  double only_double() const;

  /// Same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  class Storage;

  Tensor() = default;
  void expect(DataType type) const;
  void* aligned(size_t cell_size) const;

  DataType type_ = DataType::undefined;
  Shape shape_;
  int64_t size_ = 0;
  std::shared_ptr<Storage> storage_;
};

/// "float[2,3]"
std::string format_as(const Tensor& tensor);

}  // namespace onnxfix
