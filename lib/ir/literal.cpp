#include "ir/literal.h"

#include <cstring>

#include "base/error.h"
#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

using Encoding = Literal::Encoding;

/// The field that holds a type's elements when they aren't raw.
Encoding typed_encoding(DataType type) {
  using enum DataType;
  if (type == float32 || type == complex64) return Encoding::floats;
  if (type == float64 || type == complex128) return Encoding::doubles;
  if (type == uint32 || type == uint64) return Encoding::uint64s;
  return type == int64 ? Encoding::int64s : Encoding::int32s;
}

bool is_varint(Encoding encoding) {
  return encoding == Encoding::int32s || encoding == Encoding::int64s || encoding == Encoding::uint64s;
}

bool ends_varint(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

/// The number of bytes that the payload has, or would have if it were raw.
size_t decoded_size(const Literal::Payload& payload, DataType type) {
  if (!is_varint(payload.encoding)) return payload.bytes.size();
  return static_cast<size_t>(std::ranges::count_if(payload.bytes.view(), ends_varint)) * element_size(type);
}

Bytes raw_bytes(const Literal::Payload& payload, DataType type) {
  if (!is_varint(payload.encoding)) return payload.bytes;
  const size_t width = element_size(type);
  std::string raw;
  raw.reserve(decoded_size(payload, type));
  uint64_t number = 0;
  unsigned shift = 0;
  for (const char byte : payload.bytes.view()) {
    if (shift < 64) number |= (static_cast<uint64_t>(byte) & 0x7F) << shift;
    shift += 7;
    if (!ends_varint(byte)) continue;
    raw.append(reinterpret_cast<const char*>(&number), width);
    number = shift = 0;
  }
  return Bytes(std::move(raw));
}

size_t packed_size(DataType type, int64_t count) { return static_cast<size_t>((count * bit_width(type) + 7) / 8); }

Tensor unpack(DataType type, const Shape& shape, const Bytes& packed) {
  const auto bits = static_cast<size_t>(bit_width(type));
  Tensor codes = Tensor::uninitialized(DataType::uint8, shape);
  for (size_t position = 0; uint8_t& code : codes.mutable_values<uint8_t>()) {
    code = (static_cast<uint8_t>(packed.view()[position / 8]) >> position % 8) & ((1 << bits) - 1);
    position += bits;
  }
  return is_integer(type) ? cast(codes, type) : codes.reinterpreted(type);
}

Bytes pack(const Tensor& tensor) {
  const auto bits = static_cast<size_t>(bit_width(tensor.type()));
  std::string packed(packed_size(tensor.type(), tensor.size()), 0);
  for (size_t position = 0; const uint8_t code : tensor.cells<uint8_t>()) {
    packed[position / 8] = static_cast<char>(packed[position / 8] | (code & ((1 << bits) - 1)) << position % 8);
    position += bits;
  }
  return Bytes(std::move(packed));
}

Tensor densify(const Tensor& values, const Tensor& indices, const Shape& shape) {
  Tensor dense(values.type(), shape);
  const Ints coordinates = indices.ints();
  const Shape extents = indices.rank() == 2 ? shape : Shape{dense.size()};
  require(coordinates.size() == static_cast<size_t>(values.size()) * extents.size(),
          "a sparse tensor has {} values but indices of shape {}", values.size(), to_string(indices.shape()));
  dispatch_cell(values.type(), [&]<class Cell> {
    auto coordinate = coordinates.begin();
    for (const Cell& value : values.cells<Cell>()) {
      int64_t position = 0;
      for (const int64_t extent : extents) {
        require(*coordinate >= 0 && *coordinate < extent, "the sparse index {} is out of range", *coordinate);
        position = position * extent + *coordinate++;
      }
      dense.mutable_cells<Cell>()[static_cast<size_t>(position)] = value;
    }
  });
  return dense;
}

void check(const Literal& literal) {
  const DataType type = literal.type;
  require(is_known(type), "its element type, {}, is undefined", static_cast<int>(type));
  const int64_t count = element_count(literal.dims);
  require(literal.payloads.size() + !literal.strings.empty() + literal.external.has_value() <= 1,
          "it has more than one payload");
  if (literal.external) require(literal.external->bytes.has_value(), "{}", literal.external->problem);
  if (literal.sparse) require(literal.sparse->indices != nullptr, "it is sparse, but has no indices");
  if (type == DataType::string) {
    require(std::ssize(literal.strings) == count, "its shape {} needs {} strings, but it has {}",
            to_string(literal.dims), count, literal.strings.size());
    return;
  }
  size_t present = literal.external ? literal.external->bytes->size() : 0;
  for (const Literal::Payload& payload : literal.payloads) {
    require(payload.encoding == Encoding::raw || payload.encoding == typed_encoding(type),
            "its elements are in a field that is not for {}", type);
    present = decoded_size(payload, type);
  }
  require(present == literal.raw_size(), "{}{} needs {} bytes, but it has {}", type, to_string(literal.dims),
          literal.raw_size(), present);
}

Tensor load_stored(const Literal& literal) {
  if (literal.type == DataType::string) return Tensor::of(literal.dims, literal.strings);
  Bytes raw = literal.external ? *literal.external->bytes : Bytes{};
  if (!literal.payloads.empty()) raw = raw_bytes(literal.payloads.front(), literal.type);
  if (bit_width(literal.type) < 8) return unpack(literal.type, literal.dims, raw);
  // A file may spell "true" with any byte but 0. C++ may not.
  if (literal.type == DataType::boolean) return cast(Tensor::view(DataType::uint8, literal.dims, raw), literal.type);
  return Tensor::view(literal.type, literal.dims, raw);
}

}  // namespace

std::optional<std::string> Literal::External::find(std::string_view key) const {
  std::optional<std::string> last;
  for (const auto& entry : entries) {
    if (entry.first == key) last = entry.second;
  }
  return last;
}

void Literal::External::set(std::string_view key, const std::string& value) {
  if (!find(key)) entries.emplace_back(key, "");
  for (auto& entry : entries) {
    if (entry.first == key) entry.second = value;
  }
}

LiteralRef Literal::of(const Tensor& tensor) {
  Literal literal{.type = tensor.type(), .dims = tensor.shape()};
  if (tensor.type() == DataType::string) {
    literal.strings.assign_range(tensor.values<std::string>());
  } else if (tensor.size() > 0) {
    literal.payloads.push_back({Encoding::raw, bit_width(tensor.type()) < 8 ? pack(tensor) : tensor.bytes()});
  }
  return std::make_shared<const Literal>(std::move(literal));
}

size_t Literal::stored_size() const {
  size_t size = external && external->bytes ? external->bytes->size() : 0;
  for (const Payload& payload : payloads) size += payload.bytes.size();
  for (const std::string& string : strings) size += string.size();
  return size;
}

size_t Literal::raw_size() const {
  const int64_t count = element_count(dims);
  if (count >= int64_t{1} << 48) throw Invalid("its shape {} is impossibly large", to_string(dims));
  return packed_size(type, count);
}

std::optional<std::string> Literal::defect() const {
  try {
    check(*this);
    return std::nullopt;
  } catch (const Invalid& error) {
    return error.what();
  }
}

Tensor Literal::load() const {
  check(*this);
  return sparse ? densify(load_stored(*this), sparse->indices->load(), sparse->dense_shape) : load_stored(*this);
}

bool same_content(const Literal& a, const Literal& b) {
  if (a.type != b.type || a.shape() != b.shape()) return false;
  const bool plain = !a.external && !b.external && !a.sparse && !b.sparse;
  if (plain && a.payloads == b.payloads && a.strings == b.strings) return true;
  if (a.defect() || b.defect()) return a.external && b.external && a.external->entries == b.external->entries;
  return a.load() == b.load();
}

}  // namespace onnxfix
