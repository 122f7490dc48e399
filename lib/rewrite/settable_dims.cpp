#include "rewrite/settable_dims.h"

#include "analysis/dim_names.h"
#include "base/text.h"
#include "io/metadata.h"

namespace onnxfix {

SettableDims::SettableDims(const Model& model, const Conversions& conversions)
    : model_(model), conversions_(conversions) {
  for (const Value* input : model.graph().inputs()) {
    if (!input->annotation) continue;
    for (const Dim& dim : input->annotation->type.dims.value_or(Dims{})) {
      if (dim.symbol.empty()) continue;
      names_.insert(dim.symbol);
      if (!conversions.set_shapes.contains(input->name)) left_to_set_.insert(dim.symbol);
    }
  }
  for (const std::string& name : std::set(names_)) {
    const std::optional<Size> formula = formula_in(name);
    if (!formula) continue;
    names_.merge(formula->variables());
    if (left_to_set_.contains(name) && !conversions.set_dims.contains(name)) left_to_set_.merge(formula->variables());
  }
}

bool SettableDims::comes_with_a_shape(const std::string& name) const {
  const auto has_it = [&](const auto& shape) { return std::ranges::contains(shape.second, name, &Dim::symbol); };
  return std::ranges::any_of(conversions_.set_shapes, has_it);
}

bool SettableDims::knows(const std::string& name) const {
  return names_.contains(name) || comes_with_a_shape(name) || find_metadata(model_, set_dim_note(name));
}

// `batch-size` is a plain name and no subtraction, which shows in that `size` is no dim.
std::optional<Size> SettableDims::formula_in(const std::string& name, const std::string& part) const {
  const std::optional<Size> formula = parse_size(name);
  const auto is_dim = [&](const std::string& word) {
    return word == part || names_.contains(word) || conversions_.set_dims.contains(word);
  };
  return formula && std::ranges::all_of(formula->variables(), is_dim) ? formula : std::nullopt;
}

std::optional<Dim> SettableDims::derived(const std::string& name, const std::string& part, const Size& size) const {
  // A size that the user gives to the whole name wins.
  if (!name.contains(part) || conversions_.set_dims.contains(name)) return std::nullopt;
  const std::optional<Size> formula = formula_in(name, part);
  if (!formula || !formula->variables().contains(part)) return std::nullopt;
  const Size rest =
      formula->substituted([&](const std::string& word) { return word == part ? size : Size::variable(word); });
  if (!rest.number()) return Dim::named(format_as(rest));
  if (*rest.number() < 0) throw UsageError("with '{}' at {}, the dim '{}' would be negative", part, size, name);
  return Dim(*rest.number());
}

std::string dim_name_help(const std::string& name, const std::set<std::string>& names) {
  if (names.empty()) return "; no dim has a name, but --set-shape can give an input other sizes";
  constexpr size_t most_listed = 50;
  const Strings list(std::from_range, names);
  return fmt::format("; the names are {}{}", quoted_list(list, most_listed), did_you_mean(name, list));
}

}  // namespace onnxfix
