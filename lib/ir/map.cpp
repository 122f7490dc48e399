#include "ir/map.h"

#include <map>
#include <ranges>

#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {

Tensor elements_at(const Tensor& tensor, const Ints& positions) {
  Tensor taken = Tensor::uninitialized(tensor.type(), {std::ssize(positions)});
  dispatch_cell(tensor.type(), [&]<class Cell> {
    const auto cells = tensor.cells<Cell>();
    std::ranges::transform(positions, taken.mutable_cells<Cell>().begin(), [&](int64_t position) {
      require(position >= 0 && position < tensor.size(), "{} has no element {}", tensor, position);
      return cells[static_cast<size_t>(position)];
    });
  });
  return taken;
}

Ints key_order(const Tensor& keys) {
  const Tensor wide = is_integer(keys.type()) ? cast(keys, DataType::int64) : keys;
  return dispatch(TypeList<int64_t, std::string>{}, wide.type(), [&]<class Key> {
    std::map<Key, int64_t> positions;
    for (int64_t position = 0; const Key& key : wide.values<Key>()) positions[key] = position++;
    return Ints(std::from_range, std::views::values(positions));
  });
}

Map make_map(const Tensor& keys, const Tensor& values) {
  require(keys.size() == values.size(), "a map has {} keys but {} values", keys.size(), values.size());
  const Ints order = key_order(keys);
  return {elements_at(keys, order), elements_at(values, order)};
}

}  // namespace onnxfix
