#include "ir/datum.h"

#include <atomic>

#include "base/budget.h"
#include "base/error.h"

namespace onnxfix {

struct DatumList::Buffer {
  /// About what a tensor takes apart from its elements.
  static constexpr size_t bytes_per_item = 128;

  explicit Buffer(size_t capacity) : claim(capacity * bytes_per_item), slots(capacity) {}

  /// Succeeds for only one of the lists that end at `index`.
  bool take_slot(size_t index) { return index < slots.size() && used.compare_exchange_strong(index, index + 1); }

  MemoryClaim claim;
  std::vector<Datum> slots;
  std::atomic<size_t> used = 0;
};

DatumList::DatumList(std::vector<Datum> items) {
  reserve(items.size());
  for (Datum& item : items) emplace_back(std::move(item));
}

DatumList::DatumList(std::initializer_list<Datum> items) : DatumList(std::vector(items)) {}

const Datum* DatumList::begin() const { return buffer_ ? buffer_->slots.data() : nullptr; }
const Datum* DatumList::end() const { return begin() + size_; }
const Datum& DatumList::operator[](size_t index) const { return buffer_->slots[index]; }

const Datum& DatumList::at(size_t index) const {
  require(index < size_, "a sequence of {} has no item {}", size_, index);
  return (*this)[index];
}

void DatumList::reserve(size_t capacity) {
  auto buffer = std::make_shared<Buffer>(std::max(capacity, size_));
  std::ranges::copy(*this, buffer->slots.begin());
  buffer->used = size_;
  buffer_ = std::move(buffer);
}

void DatumList::emplace_back(Datum item) {
  while (!buffer_ || !buffer_->take_slot(size_)) reserve(2 * size_ + 1);
  buffer_->slots[size_++] = std::move(item);
}

const Tensor& Datum::tensor() const {
  require(is_tensor(), "expected a tensor, not {}", *this);
  return std::get<Tensor>(content_);
}

const Sequence& Datum::sequence() const {
  require(is_sequence(), "expected a sequence, not {}", *this);
  return *std::get<std::shared_ptr<const Sequence>>(content_);
}

const Map& Datum::map() const {
  require(is_map(), "expected a map, not {}", *this);
  return *std::get<std::shared_ptr<const Map>>(content_);
}

Type type_of(const Datum& datum) {
  if (datum.is_tensor()) return Type::tensor(datum.tensor().type(), datum.tensor().shape());
  if (datum.is_map()) return Type::map(datum.map().keys.type(), Type::tensor(datum.map().values.type()));
  if (datum.is_none()) return {};
  const auto& items = datum.sequence().items;
  return Type::sequence(items.empty() ? Type{} : type_of(items.front()).without_shapes());
}

std::string format_as(const Datum& datum) {
  if (datum.is_tensor()) return format_as(datum.tensor());
  if (datum.is_sequence()) return fmt::format("sequence of {}", datum.sequence().items.size());
  return datum.is_map() ? fmt::format("map of {}", datum.map().keys.size()) : "none";
}

}  // namespace onnxfix
