#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace onnxfix {

struct Literal;
using LiteralRef = std::shared_ptr<const Literal>;

/// A tensor as a file stores it: an initializer, or the value of an attribute. It keeps the file's encoding
/// and defects, and its payload is only a byte range until someone loads it.
struct Literal {
  /// The fields of TensorProto that hold numbers, with their field numbers.
  enum class Encoding : uint8_t { floats = 4, int32s = 5, int64s = 7, raw = 9, doubles = 10, uint64s = 11 };

  struct Payload {
    Encoding encoding;
    Bytes bytes;
    bool operator==(const Payload&) const = default;
  };

  struct External {
    /// "location", "offset", "length" and any others, as the file has them.
    std::vector<std::pair<std::string, std::string>> entries;
    /// The range that they name. Absent if it can't be read, and `problem` says why.
    std::optional<Bytes> bytes;
    std::string problem;

    std::optional<std::string> find(std::string_view key) const;
    void set(std::string_view key, const std::string& value);
    std::string location() const { return find("location").value_or(""); }
  };

  /// In a sparse tensor the other members describe the values that aren't zero.
  struct Sparse {
    LiteralRef indices;
    Shape dense_shape;
    Extra extra;
  };

  /// Only for an attribute's tensor. An initializer takes the name of its Value.
  std::string name;
  DataType type = DataType::undefined;
  Shape dims;
  /// A valid tensor has at most one.
  std::vector<Payload> payloads;
  Strings strings;
  std::optional<External> external;
  std::optional<Sparse> sparse;
  Extra extra;

  static LiteralRef of(const Tensor& tensor);

  const Shape& shape() const { return sparse ? sparse->dense_shape : dims; }
  size_t stored_size() const;
  /// The bytes that its type and dims call for. Throws Invalid if that is no sensible number.
  size_t raw_size() const;
  /// Why this can't be loaded, if it can't. Doesn't read a raw payload.
  std::optional<std::string> defect() const;
  /// The dense tensor. A raw payload is viewed, not copied. Throws Invalid on a defect.
  Tensor load() const;
};

/// Whether both hold the same elements, whatever their encoding.
bool same_content(const Literal& a, const Literal& b);

}  // namespace onnxfix
