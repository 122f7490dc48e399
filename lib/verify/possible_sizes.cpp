#include "verify/possible_sizes.h"

#include <ranges>

namespace onnxfix {
namespace {

/// A size as the model computes it, and the number that was made up for it.
struct SizeEquation {
  Size size;
  int64_t number;
};

/// Puts in the numbers of the variables that have one of their own.
void substitute_known(std::vector<SizeEquation>& equations) {
  std::map<std::string, int64_t> known;
  for (const auto& [size, number] : equations) {
    if (const auto name = size.variable_name()) known.emplace(*name, number);
  }
  const auto value_of = [&](const std::string& name) {
    return known.contains(name) ? Size(known.at(name)) : Size::variable(name, true);
  };
  for (SizeEquation& equation : equations) equation.size = equation.size.substituted(value_of);
}

/// Two different sizes that share an open variable count as unsolved, since nothing shows that their numbers fit.
bool are_solved(std::vector<SizeEquation> equations) {
  substitute_known(equations);
  std::map<std::string, const SizeEquation*> first_with;
  for (const SizeEquation& equation : equations) {
    const auto& [size, number] = equation;
    if (Size(number + 1).is_at_most(size) || size.is_at_most(number - 1)) return false;
    for (const std::string& name : size.variables()) {
      const SizeEquation& first = *first_with.try_emplace(name, &equation).first->second;
      if (first.size != size || first.number != number) return false;
    }
  }
  return true;
}

}  // namespace

bool PossibleSizes::can_occur(const Bindings& given) {
  if (!sizes_) sizes_.emplace(lineage_.edited, SymbolicSizes::Holds::always);
  std::vector<SizeEquation> equations;
  for (const auto& [in_result, datum] : given) {
    if (!datum.is_tensor()) continue;
    const Value& value = lineage_.in_edited(*in_result);
    for (const auto [axis, number] : std::views::enumerate(datum.tensor().shape())) {
      if (const auto size = sizes_->size(value, axis)) equations.emplace_back(*size, number);
    }
    const PartialSizes elements = sizes_->elements(value);
    const Ints numbers = elements.empty() ? Ints{} : datum.tensor().ints();
    for (const auto [size, number] : std::views::zip(elements, numbers)) {
      if (size) equations.emplace_back(*size, number);
    }
  }
  try {
    return are_solved(std::move(equations));
  } catch (const Unsupported&) {
    return false;  // A size would be divided by zero.
  }
}

}  // namespace onnxfix
