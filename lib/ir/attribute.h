#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "ir/literal.h"
#include "ir/type.h"

namespace onnxfix {

class Graph;

/// Numbered as in ONNX.
enum class AttributeKind : int32_t {
  undefined = 0,
  real,
  integer,
  string,
  tensor,
  graph,
  reals,
  integers,
  strings,
  tensors,
  graphs,
  sparse_tensor,
  sparse_tensors,
  type,
  types,
};

/// The name in ONNX's text form: "float", "ints".
std::string_view format_as(AttributeKind kind);

using AttributeValue = std::variant<std::monostate, float, int64_t, std::string, LiteralRef, Graph*, Floats, Ints,
                                    Strings, std::vector<LiteralRef>, std::vector<Graph*>, Type, std::vector<Type>>;

AttributeKind kind_of(const AttributeValue& value);

struct Attribute {
  std::string name;
  AttributeValue value;
  /// What the file says that the value is. In a broken file it differs from `kind_of(value)`.
  AttributeKind declared_kind = kind_of(value);
  /// In a function's body: the name of the function's attribute that supplies the value.
  std::string reference;
  Extra extra;
};

/// The value as a T. Numbers convert where nothing is lost, and so do a number and a list of one,
/// since exporters mix these up and only one reading is possible.
template <class T>
std::optional<T> value_as(const AttributeValue& value);

/// A node's attributes, in file order. Of a repeated name the last counts.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::initializer_list<Attribute> attributes) : list_(attributes) {}

  auto begin() const { return list_.begin(); }
  auto end() const { return list_.end(); }
  size_t size() const { return list_.size(); }

  const Attribute* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }

  /// Nothing if the attribute is absent. Throws Invalid if it can't be read as a T.
  template <class T>
  std::optional<T> optional(std::string_view name) const {
    const Attribute* attribute = find(name);
    if (!attribute) return std::nullopt;
    std::optional<T> value = value_as<T>(attribute->value);
    require(value.has_value(), "the attribute '{}' is {}, not {}", name, kind_of(attribute->value), kind_of(T{}));
    return value;
  }
  template <class T>
  T get(std::string_view name, std::type_identity_t<T> fallback) const {
    return optional<T>(name).value_or(std::move(fallback));
  }
  /// Throws Invalid if the attribute is absent.
  template <class T>
  T get(std::string_view name) const {
    std::optional<T> value = optional<T>(name);
    require(value.has_value(), "the attribute '{}' is missing", name);
    return *std::move(value);
  }
  bool flag(std::string_view name, bool fallback = false) const { return get<int64_t>(name, fallback) != 0; }

  void append(Attribute attribute) { list_.push_back(std::move(attribute)); }
  /// Replaces the attribute of that name, or appends it.
  void set(Attribute attribute);
  void erase(std::string_view name);

  bool has_references() const;
  /// With each reference replaced by the value from `arguments`, or dropped if there is none.
  Attributes bound_to(const Attributes& arguments) const;

 private:
  std::vector<Attribute> list_;
};

}  // namespace onnxfix
