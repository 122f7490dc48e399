#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/tensor.h"
#include "ir/type.h"

namespace onnxfix {

class Datum;

/// A list whose copies share their items. Appending to a copy continues the shared buffer if no other copy
/// has done so, which is how a Loop builds a sequence in linear time. Counts against the memory budget.
class DatumList {
 public:
  DatumList() = default;
  DatumList(std::vector<Datum> items);
  DatumList(std::initializer_list<Datum> items);

  const Datum* begin() const;
  const Datum* end() const;
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Datum& operator[](size_t index) const;
  const Datum& front() const { return at(0); }
  /// Throws Invalid if there is no such item.
  const Datum& at(size_t index) const;

  void reserve(size_t capacity);
  void emplace_back(Datum item);
  /// Keeps the first `count` items.
  void truncate(size_t count) { size_ = std::min(size_, count); }

 private:
  struct Buffer;

  std::shared_ptr<Buffer> buffer_;
  size_t size_ = 0;
};

struct Sequence {
  DatumList items;
};

/// Parallel one-dimensional tensors, ordered by key.
struct Map {
  Tensor keys;
  Tensor values;
};

/// What a Value holds while a model runs. An omitted input and an empty optional are both "none",
/// and an optional that is not empty is simply its content.
class Datum {
 public:
  Datum() = default;
  Datum(Tensor tensor) : content_(std::move(tensor)) {}
  Datum(Sequence sequence) : content_(std::make_shared<const Sequence>(std::move(sequence))) {}
  Datum(Map map) : content_(std::make_shared<const Map>(std::move(map))) {}

  bool is_none() const { return std::holds_alternative<std::monostate>(content_); }
  bool is_tensor() const { return std::holds_alternative<Tensor>(content_); }
  bool is_sequence() const { return std::holds_alternative<std::shared_ptr<const Sequence>>(content_); }
  bool is_map() const { return std::holds_alternative<std::shared_ptr<const Map>>(content_); }

  /// Each throws Invalid if the datum is something else.
  const Tensor& tensor() const;
  const Sequence& sequence() const;
  const Map& map() const;

 private:
  std::variant<std::monostate, Tensor, std::shared_ptr<const Sequence>, std::shared_ptr<const Map>> content_;
};

/// As much of its type as a datum shows.
Type type_of(const Datum& datum);

/// "float[2,3]", "sequence of 4"
std::string format_as(const Datum& datum);

}  // namespace onnxfix
