#include "target/kernels.h"

#include <charconv>
#include <limits>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {
namespace {

uint64_t bit(DataType type) { return uint64_t{1} << static_cast<int>(type); }

std::optional<int64_t> parse_opset(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && number > 0 ? std::optional(number) : std::nullopt;
}

OpsetRange parse_range(std::string_view text) {
  const size_t dash = text.find('-');
  const auto lowest = parse_opset(text.substr(0, dash));
  const auto highest = dash == std::string_view::npos ? lowest
                       : dash + 1 == text.size()      ? std::numeric_limits<int64_t>::max()
                                                      : parse_opset(text.substr(dash + 1));
  if (!lowest || !highest || *lowest > *highest) {
    throw UsageError("'{}' is not a range of opsets, such as 7-12 or 13-", text);
  }
  return {*lowest, *highest};
}

KernelSignature::Constraint parse_constraint(std::string_view text, bool checked) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0) {
    throw UsageError("'{}' is not a constraint, such as T=float,double or T!=string", text);
  }
  uint64_t elements = 0;
  for (const auto word : text.substr(equals + 1) | std::views::split(',')) {
    const std::string_view name(word);
    elements |= bit(checked ? element_type_named(name) : parse_data_type(name).value_or(DataType::undefined));
  }
  const bool negated = text[equals - 1] == '!';
  return {std::string(text.substr(0, equals - (negated ? 1 : 0))), negated ? ~elements : elements};
}

}  // namespace

Strings element_type_names() {
  Strings names{"float32", "float64"};
  for (int32_t number = 1; is_known(DataType{number}); ++number) names.emplace_back(format_as(DataType{number}));
  return names;
}

DataType element_type_named(std::string_view name) {
  if (name == "float32") return DataType::float32;
  if (name == "float64") return DataType::float64;
  if (const auto type = parse_data_type(name); type && is_known(*type)) return *type;
  throw UsageError("there is no element type '{}'{}", name, did_you_mean(name, element_type_names()));
}

KernelSignature KernelSignature::parse(std::string_view text, bool checked) {
  const size_t space = std::min(text.find(' '), text.size());
  KernelSignature signature{parse_range(text.substr(0, space))};
  for (const auto word : text.substr(space) | std::views::split(' ')) {
    if (!word.empty()) signature.constraints.push_back(parse_constraint(std::string_view(word), checked));
  }
  return signature;
}

bool KernelSignature::takes(int64_t opset, std::span<const Binding> bindings) const {
  return opsets.contains(opset) && std::ranges::all_of(bindings, [&](const Binding& binding) {
           const auto constraint = std::ranges::find(constraints, binding.variable, &Constraint::variable);
           return constraint == constraints.end() || (constraint->elements & bit(binding.element)) != 0;
         });
}

void Kernels::set(std::string op, std::vector<KernelSignature> signatures) {
  by_op_.insert_or_assign(std::move(op), std::move(signatures));
}

bool Kernels::knows_domain(std::string_view domain) const {
  if (domain.empty()) return true;
  const std::string prefix = fmt::format("{}.", domain);
  const auto first = by_op_.lower_bound(prefix);
  // An op's name begins with a capital, so it comes before any domain within this one.
  return first != by_op_.end() && first->first.starts_with(prefix) && !first->first.substr(prefix.size()).contains('.');
}

bool Kernels::has(std::string_view op, int64_t opset, std::span<const Binding> bindings) const {
  const auto found = by_op_.find(op);
  return found != by_op_.end() && std::ranges::any_of(found->second, [&](const KernelSignature& signature) {
           return signature.takes(opset, bindings);
         });
}

}  // namespace onnxfix
