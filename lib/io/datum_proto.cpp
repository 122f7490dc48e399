#include "io/datum_proto.h"

#include "io/decode.h"
#include "io/encode.h"
#include "io/fields.h"
#include "ir/cast.h"
#include "ir/dispatch.h"
#include "ir/map.h"

namespace onnxfix {
namespace {

using Kind = Type::Kind;

/// How a sequence or an optional holds items of one kind.
struct Item {
  Kind kind;
  int elem_type;
  int field;
};

constexpr Item item_kinds[] = {{Kind::tensor, 1, field::container::tensors},
                               {Kind::sequence, 3, field::container::sequences},
                               {Kind::map, 4, field::container::maps}};

std::vector<Datum> decode_items(wire::Message& message) {
  std::vector<Datum> items;
  for (const Item& held : item_kinds) {
    message.for_each(held.field, [&](wire::Message& item) { items.push_back(decode_datum(item, held.kind)); });
  }
  return items;
}

Tensor join_scalars(const std::vector<Datum>& scalars) {
  Tensor list(scalars.empty() ? DataType::float32 : scalars.front().tensor().type(), {std::ssize(scalars)});
  dispatch_cell(list.type(), [&]<class Cell> {
    std::ranges::transform(scalars, list.mutable_cells<Cell>().begin(), [&](const Datum& scalar) {
      require(scalar.tensor().type() == list.type(), "a map's values differ in type");
      return scalar.tensor().reshaped({}).cells<Cell>().front();
    });
  });
  return list;
}

Map decode_map(wire::Message& message) {
  const auto key_type = static_cast<DataType>(message.integer(field::map::key_type).value_or(0));
  const Tensor keys = key_type == DataType::string ? Tensor::list(message.strings(field::map::string_keys))
                                                   : Tensor::list(message.integers(field::map::keys));
  auto values = message.message(field::map::values);
  return make_map(cast(keys, key_type), join_scalars(values ? decode_items(*values) : std::vector<Datum>{}));
}

wire::Builder encode_items(std::span<const Datum> items, std::string_view name, const Type& declared) {
  const Kind kind = !items.empty() ? type_of(items.front()).kind : declared.inner ? declared.inner->kind : Kind::tensor;
  const Item* found = std::ranges::find(item_kinds, kind, &Item::kind);
  const Item& held = found == std::end(item_kinds) ? item_kinds[0] : *found;
  wire::Builder message;
  message.optional_string(field::container::name, name).integer(field::container::elem_type, held.elem_type);
  for (const Datum& item : items) message.message(held.field, encode_datum(item, ""));
  return message;
}

wire::Builder encode_map(const Map& map, std::string_view name) {
  wire::Builder message;
  message.optional_string(field::map::name, name).integer(field::map::key_type, std::to_underlying(map.keys.type()));
  if (map.keys.type() == DataType::string) {
    for (const std::string& key : map.keys.values<std::string>()) message.string(field::map::string_keys, key);
  } else {
    for (const int64_t key : map.keys.ints()) message.integer(field::map::keys, key);
  }
  std::vector<Datum> scalars;
  for (int64_t i = 0; i < map.values.size(); ++i) scalars.emplace_back(elements_at(map.values, {i}).reshaped({}));
  return message.message(field::map::values, encode_items(scalars, "", {}));
}

}  // namespace

Datum decode_datum(wire::Message& message, Kind kind) {
  if (kind == Kind::map) return decode_map(message);
  if (kind != Kind::sequence && kind != Kind::optional) return decode_tensor(message).load();
  std::vector<Datum> items = decode_items(message);
  if (kind == Kind::sequence) return Sequence{std::move(items)};
  return items.empty() ? Datum{} : items.front();
}

std::string decode_datum_name(wire::Message message, Kind kind) {
  const bool is_container = kind == Kind::sequence || kind == Kind::optional || kind == Kind::map;
  return message.string(is_container ? int{field::container::name} : int{field::tensor::name});
}

wire::Builder encode_datum(const Datum& datum, std::string_view name, const Type& declared) {
  if (datum.is_none()) return encode_items({}, name, declared);
  if (declared.kind == Kind::optional) return encode_items({&datum, 1}, name, declared);
  if (datum.is_sequence()) return encode_items(datum.sequence().items, name, declared);
  return datum.is_map() ? encode_map(datum.map(), name) : encode_tensor(*Literal::of(datum.tensor()), name);
}

}  // namespace onnxfix
