#include "exec/ml/lookup.h"

#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "exec/broadcast.h"
#include "exec/layout.h"
#include "ir/cast.h"

namespace onnxfix::ml {
namespace {

template <class Element, class Key = Element>
Tensor positions(const Tensor& keys, const Tensor& x) {
  std::unordered_map<Key, int64_t> known(static_cast<size_t>(keys.size()));
  for (int64_t position = 0; const Element& key : keys.values<Element>()) known[key] = position++;
  return map_elements<Element>(x, [&](const Element& element) {
    const auto found = known.find(element);
    return found == known.end() ? keys.size() : found->second;
  });
}

/// Integers that are equal where the floats match.
Tensor float_codes(const Tensor& floats) {
  return map_elements<double>(cast(floats, DataType::float64), [](double x) {
    return std::isnan(x) ? -1 : x == 0 ? 0 : std::bit_cast<int64_t>(x);
  });
}

}  // namespace

Tensor positions_among(const Tensor& keys, const Tensor& x) {
  if (keys.size() == 0) return {DataType::int64, x.shape()};
  require((keys.type() == DataType::string) == (x.type() == DataType::string), "its keys are {}", keys.type());
  if (x.type() == DataType::string) return positions<std::string, std::string_view>(keys, x);
  if (is_float(keys.type()) || is_float(x.type())) return positions<int64_t>(float_codes(keys), float_codes(x));
  return positions<int64_t>(cast(keys, DataType::int64), cast(x, DataType::int64));
}

Tensor look_up(const Tensor& x, const Tensor& keys, const Tensor& values, const Tensor& fallback) {
  require(keys.size() == values.size(), "it has {} keys but {} values", keys.size(), values.size());
  const Tensor last = cast(fallback, values.type()).reshaped({1});
  return take(concat(std::array{values, last}, 0), 0, positions_among(keys, x));
}

}  // namespace onnxfix::ml
