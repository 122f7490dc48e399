// An attribute has three kinds that should agree: the one that the file declares, the one of the field that holds its
// value, and the one that the op takes. The value is converted to the op's kind where nothing is lost:
//
//   Elu<alpha: int = 2>      becomes      Elu<alpha: float = 2.0>

#include <ranges>

#include "io/fields.h"
#include "raw_fields.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The kind that the op gives the attribute: at the node's opset, or else in the newest version that has it.
AttributeKind expected_kind(const Node& node, const std::string& name) {
  if (node.graph().model().find_function(node.op())) return AttributeKind::undefined;
  if (const Schema* schema = find_schema(node); schema && schema->attribute(name)) return schema->attribute(name)->kind;
  for (const Schema& schema : schema_versions(node.op()) | std::views::reverse) {
    if (const AttributeSpec* spec = schema.attribute(name)) return spec->kind;
  }
  return AttributeKind::undefined;
}

/// Writers that follow proto3 leave out a 0 and an empty list, so no value at all is one of those.
template <class T>
std::optional<AttributeValue> read_as(const AttributeValue& value) {
  if (std::holds_alternative<std::monostate>(value)) return T{};
  return value_as<T>(value);
}

/// The same value as another kind, if nothing is lost.
std::optional<AttributeValue> converted(const AttributeValue& value, AttributeKind kind) {
  const auto* text = std::get_if<std::string>(&value);
  const auto* texts = std::get_if<Strings>(&value);
  switch (kind) {
    case AttributeKind::real: return read_as<float>(value);
    case AttributeKind::integer: return read_as<int64_t>(value);
    case AttributeKind::reals: return read_as<Floats>(value);
    case AttributeKind::integers: return read_as<Ints>(value);
    case AttributeKind::string: return texts && texts->size() == 1 ? texts->front() : read_as<std::string>(value);
    case AttributeKind::strings: return text ? Strings{*text} : read_as<Strings>(value);
    default: return std::nullopt;
  }
}

/// Corrects the attribute, and says what was wrong with it.
std::optional<std::string> correct(Attribute& attribute, AttributeKind expected) {
  const AttributeKind declared = attribute.declared_kind;
  if (!attribute.reference.empty()) {
    if (declared != AttributeKind::undefined || expected == AttributeKind::undefined) return std::nullopt;
    attribute.declared_kind = expected;
    return "has no type";
  }
  const AttributeKind held = kind_of(attribute.value);
  if (held != expected) attribute.value = converted(attribute.value, expected).value_or(attribute.value);
  const AttributeKind kind = attribute.declared_kind = kind_of(attribute.value);
  if (kind == AttributeKind::undefined) return std::nullopt;

  using namespace field::attribute;
  const size_t size = attribute.extra.size();
  erase_fields(attribute.extra, {f, i, s, t, g, floats, ints, strings, tensors, graphs});
  if (declared == AttributeKind::undefined) return "has no type";
  if (kind != held) return fmt::format("is {}, not {}", held, kind);
  if (kind != declared) return fmt::format("is declared as {}, but holds {}", declared, kind);
  if (attribute.extra.size() != size) return fmt::format("holds another value beside its {}", kind);
  return std::nullopt;
}

bool is_readable_as_is(const Attribute& before, const Attribute& after) {
  const auto is_text = [](const Attribute& attribute) {
    return std::holds_alternative<std::string>(attribute.value) || std::holds_alternative<Strings>(attribute.value);
  };
  return before.value.index() == after.value.index() || (before.value.index() != 0 && !is_text(before));
}

bool is_same_attribute(Attribute a, Attribute b, AttributeKind expected) {
  correct(a, expected);
  correct(b, expected);
  const auto* first = std::get_if<LiteralRef>(&a.value);
  const auto* second = std::get_if<LiteralRef>(&b.value);
  return a.reference == b.reference && (first && second ? same_content(**first, **second) : a.value == b.value);
}

void correct_attributes(Node& node, Rewriter& rewriter) {
  if (node.attributes().size() == 0) return;
  std::unordered_map<std::string_view, const Attribute*> last;
  for (const Attribute& attribute : node.attributes()) last[attribute.name] = &attribute;
  Attributes corrected;
  std::optional<std::string> first_defect;
  bool readable = true;
  bool has_rival = false;
  for (const Attribute& attribute : node.attributes()) {
    std::optional<std::string> defect = "is given twice; the last counts";
    if (last[attribute.name] == &attribute) {
      Attribute copy = attribute;
      defect = correct(copy, expected_kind(node, attribute.name));
      readable &= is_readable_as_is(attribute, copy);
      corrected.append(std::move(copy));
    } else {
      has_rival |= !is_same_attribute(attribute, *last[attribute.name], expected_kind(node, attribute.name));
    }
    if (defect && !first_defect) first_defect = fmt::format("the attribute '{}' {}", attribute.name, *defect);
  }
  if (!first_defect) return;
  Report report = rewriter.report(node, "{}", *first_defect);
  if (has_rival) report.unsafe().help("remove the value that isn't meant");
  report.meaning(readable ? Meaning::preserved : Meaning::supplied).fix([&] {
    node.set_attributes(std::move(corrected));
  });
}

}  // namespace

extern const Rule malformed_attribute{
    .name = "malformed-attribute",
    .summary = "An attribute has no type, is of another kind than its op takes (ints for floats), or is given twice.",
    .symptom =
        "Field 'type' of 'attr' is required but missing.\n"
        "Mismatched attribute type in 'x : scales'. Expected: 'FLOATS', actual: 'INTS'\n"
        "type field and data field mismatch in attribute alpha.\n"
        "Attribute 'axis' appeared multiple times.",
    .remedy =
        "Take the type from the content and the op's schema, converting only where nothing is lost. Of two different "
        "values, the last is a guess.",
    .phase = Phase::header,
    .handles_references = true,
    .on_node = correct_attributes};

}  // namespace onnxfix
