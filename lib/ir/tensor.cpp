#include "ir/tensor.h"

#include <fmt/ranges.h>

#include <cstring>
#include <mutex>
#include <optional>

#include "base/budget.h"
#include "base/error.h"
#include "ir/cast.h"

namespace onnxfix {

/// Elements in memory, or a view of elements elsewhere that is copied only if someone needs them aligned.
class Tensor::Storage {
 public:
  Storage(DataType type, size_t count) {
    claim_.emplace(count * element_size(type));
    if (type == DataType::string) {
      strings_.resize(count);
      data_ = strings_.data();
    } else {
      allocate(count * element_size(type));
    }
  }

  explicit Storage(Bytes source) : source_(std::move(source)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { source_.evict(); }

  const Bytes& source() const { return source_; }

  void* aligned(size_t alignment) {
    if (source_.empty()) return data_;
    if (reinterpret_cast<uintptr_t>(source_.data()) % alignment == 0) return const_cast<char*>(source_.data());
    std::call_once(copied_, [&] {
      claim_.emplace(source_.size());
      allocate(source_.size());
      source_.for_each_chunk(
          [&](size_t offset, std::string_view chunk) { chunk.copy(&buffer_[offset], chunk.size()); });
    });
    return data_;
  }

 private:
  void allocate(size_t bytes) {
    buffer_ = std::make_unique_for_overwrite<char[]>(bytes);
    data_ = buffer_.get();
  }

  Bytes source_;
  std::once_flag copied_;
  std::optional<MemoryClaim> claim_;
  std::unique_ptr<char[]> buffer_;
  Strings strings_;
  void* data_ = nullptr;
};

int64_t element_count(std::span<const int64_t> shape) {
  // Leaves room for callers to multiply by an element size, or to take any product of some of the dims.
  constexpr int64_t largest = int64_t{1} << 56;
  int64_t product = 1;
  bool empty = false;
  for (const int64_t dim : shape) {
    if (dim < 0) throw Invalid("the shape {} has a negative dim", to_string(shape));
    empty |= dim == 0;
    if (__builtin_mul_overflow(product, std::max<int64_t>(dim, 1), &product) || product > largest) {
      throw Invalid("the size of the shape {} overflows", to_string(shape));
    }
  }
  return empty ? 0 : product;
}

std::string to_string(std::span<const int64_t> numbers) { return fmt::format("[{}]", fmt::join(numbers, ",")); }

Tensor::Tensor(DataType type, Shape shape) : Tensor(uninitialized(type, std::move(shape))) {
  if (type != DataType::string) std::memset(storage_->aligned(1), 0, static_cast<size_t>(size_) * element_size(type));
}

Tensor Tensor::uninitialized(DataType type, Shape shape) {
  require(is_known(type), "{} is not an element type", static_cast<int>(type));
  Tensor tensor;
  tensor.type_ = type;
  tensor.size_ = element_count(shape);
  tensor.shape_ = std::move(shape);
  tensor.storage_ = std::make_shared<Storage>(type, static_cast<size_t>(tensor.size_));
  return tensor;
}

Tensor Tensor::view(DataType type, Shape shape, Bytes elements) {
  if (elements.empty()) return Tensor(type, {0}).reshaped(std::move(shape));
  require(is_known(type) && type != DataType::string, "{} elements can't be read from plain bytes", type);
  Tensor tensor;
  tensor.type_ = type;
  tensor.size_ = static_cast<int64_t>(elements.size() / element_size(type));
  tensor.shape_ = {tensor.size_};
  tensor.storage_ = std::make_shared<Storage>(std::move(elements));
  return tensor.reshaped(std::move(shape));
}

int64_t Tensor::dim(int64_t axis) const {
  if (axis < -rank() || axis >= rank()) throw Invalid("{} has no axis {}", *this, axis);
  return shape_[static_cast<size_t>(axis < 0 ? axis + rank() : axis)];
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != size_) throw Invalid("{} can't take the shape {}", *this, to_string(shape));
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::reinterpreted(DataType type) const {
  require(element_size(type) == element_size(type_), "{} and {} differ in size", type_, type);
  Tensor result = *this;
  result.type_ = type;
  return result;
}

Bytes Tensor::bytes() const {
  require(type_ != DataType::string, "expected numbers, not strings");
  if (!storage_->source().empty()) return storage_->source();
  return {storage_, {static_cast<const char*>(storage_->aligned(1)), static_cast<size_t>(size_) * element_size(type_)}};
}

Ints Tensor::ints() const {
  const Tensor converted = cast(*this, DataType::int64);
  return {std::from_range, converted.values<int64_t>()};
}

std::vector<double> Tensor::doubles() const {
  const Tensor converted = cast(*this, DataType::float64);
  return {std::from_range, converted.values<double>()};
}

int64_t Tensor::only_int() const {
  require(size_ == 1, "expected one element, not {}", *this);
  return ints()[0];
}

double Tensor::only_double() const {
  require(size_ == 1, "expected one element, not {}", *this);
  return doubles()[0];
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_ || shape_ != other.shape_) return false;
  if (type_ == DataType::string) return std::ranges::equal(values<std::string>(), other.values<std::string>());
  return bytes() == other.bytes();
}

void Tensor::expect(DataType type) const { require(type == type_, "expected {} elements, not {}", type, type_); }

void* Tensor::aligned(size_t cell_size) const {
  require(cell_size == element_size(type_), "expected elements of {} bytes, not {}", cell_size, type_);
  return storage_->aligned(std::min(cell_size, alignof(uint64_t)));
}

std::string format_as(const Tensor& tensor) { return fmt::format("{}{}", tensor.type(), to_string(tensor.shape())); }

}  // namespace onnxfix
