#include "ir/attribute.h"

#include <array>

#include "ir/cast.h"

namespace onnxfix {
namespace {

template <class T>
std::optional<T> exactly(const AttributeValue& value) {
  const T* held = std::get_if<T>(&value);
  return held ? std::optional(*held) : std::nullopt;
}

template <class To, class From>
std::optional<std::vector<To>> converted_list(const AttributeValue& value) {
  const From* single = std::get_if<From>(&value);
  const auto list = single ? std::vector{*single} : exactly<std::vector<From>>(value);
  if (!list) return std::nullopt;
  std::vector<To> result;
  for (const From number : *list) {
    result.push_back(convert<To>(number));
    if (std::is_integral_v<To> && convert<From>(result.back()) != number) return std::nullopt;
  }
  return result;
}

template <class T>
std::optional<std::vector<T>> numbers(const AttributeValue& value) {
  return converted_list<T, int64_t>(value).or_else([&] { return converted_list<T, float>(value); });
}

}  // namespace

std::string_view format_as(AttributeKind kind) {
  constexpr std::array names{"undefined",      "float",      "int",        "string",  "tensor", "graph",
                             "floats",         "ints",       "strings",    "tensors", "graphs", "sparse_tensor",
                             "sparse_tensors", "type_proto", "type_protos"};
  const auto index = static_cast<size_t>(kind);
  return names[index < names.size() ? index : 0];
}

AttributeKind kind_of(const AttributeValue& value) {
  using enum AttributeKind;
  if (const auto* one = std::get_if<LiteralRef>(&value); one && *one && (*one)->sparse) return sparse_tensor;
  if (const auto* many = std::get_if<std::vector<LiteralRef>>(&value);
      many && !many->empty() && many->front()->sparse) {
    return sparse_tensors;
  }
  constexpr std::array by_index{undefined, real,    integer, string, tensor, graph, reals,
                                integers,  strings, tensors, graphs, type,   types};
  return by_index[value.index()];
}

template <class T>
std::optional<T> value_as(const AttributeValue& value) {
  if (std::holds_alternative<T>(value)) return std::get<T>(value);
  if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Floats>) {
    return numbers<typename T::value_type>(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (const auto list = numbers<T>(value); list && list->size() == 1) return list->front();
  }
  return std::nullopt;
}

template std::optional<float> value_as(const AttributeValue&);
template std::optional<int64_t> value_as(const AttributeValue&);
template std::optional<std::string> value_as(const AttributeValue&);
template std::optional<LiteralRef> value_as(const AttributeValue&);
template std::optional<Graph*> value_as(const AttributeValue&);
template std::optional<Floats> value_as(const AttributeValue&);
template std::optional<Ints> value_as(const AttributeValue&);
template std::optional<Strings> value_as(const AttributeValue&);
template std::optional<Type> value_as(const AttributeValue&);

const Attribute* Attributes::find(std::string_view name) const {
  const auto found = std::ranges::find(list_.rbegin(), list_.rend(), name, &Attribute::name);
  return found == list_.rend() ? nullptr : &*found;
}

void Attributes::set(Attribute attribute) {
  const auto first = std::ranges::find(list_, attribute.name, &Attribute::name) - list_.begin();
  erase(attribute.name);
  list_.insert(list_.begin() + first, std::move(attribute));
}

void Attributes::erase(std::string_view name) {
  std::erase_if(list_, [name = std::string(name)](const Attribute& attribute) { return attribute.name == name; });
}

bool Attributes::has_references() const {
  return std::ranges::any_of(list_, [](const Attribute& attribute) { return !attribute.reference.empty(); });
}

Attributes Attributes::bound_to(const Attributes& arguments) const {
  Attributes bound;
  for (const Attribute& attribute : list_) {
    const Attribute* source = attribute.reference.empty() ? &attribute : arguments.find(attribute.reference);
    if (!source) continue;
    bound.append(*source);
    bound.list_.back().name = attribute.name;
  }
  return bound;
}

}  // namespace onnxfix
