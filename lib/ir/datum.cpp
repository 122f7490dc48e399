#include "ir/datum.h"

#include "base/error.h"

namespace onnxfix {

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
