#include "legalize/forms.h"

#include <array>
#include <limits>
#include <ranges>

namespace onnxfix {
namespace {

/// A value of a string attribute that only some versions take. The schemas say this in prose alone.
struct Word {
  std::string_view op, attribute, word;
  int64_t since;
  int64_t until = std::numeric_limits<int64_t>::max();
};

constexpr auto words = std::to_array<Word>({
    {"GridSample", "mode", "bilinear", 16, 20},
    {"GridSample", "mode", "bicubic", 16, 20},
    {"GridSample", "mode", "linear", 20},
    {"GridSample", "mode", "cubic", 20},
    {"Pad", "mode", "wrap", 19},
    {"Resize", "mode", "cubic", 11},
    {"Resize", "coordinate_transformation_mode", "half_pixel_symmetric", 19},
    {"ScatterElements", "reduction", "max", 18},
    {"ScatterElements", "reduction", "min", 18},
    {"ScatterND", "reduction", "max", 18},
    {"ScatterND", "reduction", "min", 18},
});

}  // namespace

bool is_in_force(const Schema* schema) { return schema && schema->standard && !schema->deprecated; }

std::optional<std::string> word_misfit(const Schema& schema, const Attributes& attributes) {
  for (const Word& entry : words) {
    if (entry.op != schema.op.type || (schema.since >= entry.since && schema.since < entry.until)) continue;
    const Attribute* given = attributes.find(entry.attribute);
    if (given && value_as<std::string>(given->value) == entry.word) {
      return fmt::format("it takes no {} '{}'", entry.attribute, entry.word);
    }
  }
  return std::nullopt;
}

std::optional<std::string> form_misfit(const Schema& schema, const Node& node) {
  // The inputs that say how far to resize are optional only in that either will do.
  if (node.is("Resize") && schema.since >= 11 && node.inputs().size() < 3) return "it has neither scales nor sizes";
  return schema.misfit(node).or_else([&] { return word_misfit(schema, node.attributes()); });
}

int64_t written_opset(const Node& node, int64_t opset) {
  const auto fits = [&](const Schema& schema) { return is_in_force(&schema) && !form_misfit(schema, node); };
  if (const Schema* own = find_schema(node.op(), opset); own && fits(*own)) return opset;
  const auto versions = schema_versions(node.op());
  for (const Schema& schema : versions | std::views::reverse) {
    if (schema.since < opset && fits(schema)) return schema.since;
  }
  // GroupNormalization was deprecated, and came back with another meaning.
  if (const Schema* own = find_schema(node.op(), opset); own && own->deprecated) return opset;
  const auto newer = std::ranges::find_if(versions, fits);
  return newer == versions.end() ? opset : newer->since;
}

}  // namespace onnxfix
