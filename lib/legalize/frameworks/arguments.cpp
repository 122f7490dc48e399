#include "legalize/frameworks/arguments.h"

namespace onnxfix {

Value* Arguments::optional_tensor() {
  Value* value = s_.optional_input(next_++);
  return value && s_.analysis().type(*value).kind == Type::Kind::optional ? nullptr : value;
}

Operands Arguments::tensors(size_t count) {
  Operands operands;
  while (operands.size() < count) operands.emplace_back(tensor());
  return operands;
}

std::optional<Ints> Arguments::integers(std::string_view name) {
  if (auto given = attribute<Ints>(name)) return given;
  const Value* value = optional_tensor();
  return value ? std::optional(s_.content(*value).ints()) : std::nullopt;
}

int64_t Arguments::integer(std::string_view name, std::optional<int64_t> fallback) {
  const auto numbers = integers(name);
  require(numbers ? numbers->size() == 1 : fallback.has_value(), "its argument '{}' is not a number", name);
  return numbers ? numbers->front() : *fallback;
}

float Arguments::real(std::string_view name, float fallback) {
  if (const auto given = attribute<float>(name)) return *given;
  const Value* value = optional_tensor();
  return value ? static_cast<float>(s_.content(*value).only_double()) : fallback;
}

std::string Arguments::text(std::string_view name, const std::string& fallback) {
  if (const auto given = attribute<std::string>(name)) return *given;
  const Value* value = optional_tensor();
  return value ? s_.content(*value).reshaped({}).values<std::string>().front() : fallback;
}

void Arguments::expect_end(std::span<const std::string_view> irrelevant) {
  while (next_ < s_.inputs().size()) {
    if (optional_tensor()) s_.decline("it has more arguments than onnxfix knows");
  }
  for (const Attribute& given : s_.attributes) {
    // Names like _output_shapes are notes for the framework's own tools.
    if (read_.contains(given.name) || given.name.starts_with('_') || std::ranges::contains(irrelevant, given.name))
      continue;
    s_.decline("onnxfix doesn't know what its attribute '{}' does", given.name);
  }
}

Drawing strictly(const Translation& translation, std::span<const std::string_view> irrelevant) {
  if (!translation) return {};
  return [=](Sketch& s) {
    Arguments arguments(s);
    Value& y = translation(s, arguments);
    arguments.expect_end(irrelevant);
    return Operands{y};
  };
}

Translation same_as(const char* op, size_t count) {
  return [=](Sketch& s, Arguments& arguments) -> Value& { return s(op, arguments.tensors(count)); };
}

}  // namespace onnxfix
