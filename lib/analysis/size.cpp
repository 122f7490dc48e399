#include "analysis/size.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace onnxfix {
namespace {

/// These bound the work for one operation. Real models stay far below them.
constexpr size_t most_terms = 32;
constexpr size_t most_factors = 16;
constexpr size_t longest_factor = 400;

/// Far enough from the limits that negating a coefficient, or adding two, can't overflow.
int64_t checked_coefficient(__int128 number) {
  constexpr int64_t largest = int64_t{1} << 61;
  if (number > largest || number < -largest) throw Unsupported("a size overflows");
  return static_cast<int64_t>(number);
}

int64_t times(int64_t a, int64_t b) { return checked_coefficient(static_cast<__int128>(a) * b); }

/// For a positive divisor.
int64_t rounded_down(int64_t number, int64_t divisor) { return number / divisor - (number % divisor < 0 ? 1 : 0); }

bool is_identifier(std::string_view name) {
  const auto belongs = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) && std::ranges::all_of(name, belongs);
}

std::string as_operand(const Size& size) {
  return size.number() >= 0 || size.variable_name() ? format_as(size) : fmt::format("({})", size);
}

}  // namespace

Size::Size(int64_t number) { add_term({}, number); }

Size Size::variable(const std::string& name, bool may_be_zero) {
  Size size;
  const std::string text = is_identifier(name) ? name : fmt::format("{:?}", name);
  size.add_term({{Factor::Kind::variable, text, name, nullptr, may_be_zero}}, 1);
  return size;
}

Size Size::from_factor(const Factor& factor) {
  Size size;
  size.add_term({factor}, 1);
  return size;
}

Size Size::of(Factor::Kind kind, const Size& a, const Size& b) {
  std::string text;
  if (kind == Factor::Kind::quotient) {
    text = as_operand(a) + " // " + as_operand(b);
  } else {
    const auto [first, second] = std::ranges::minmax({format_as(a), format_as(b)});
    text = fmt::format("{}({}, {})", kind == Factor::Kind::minimum ? "min" : "max", first, second);
  }
  if (text.size() > longest_factor) throw Unsupported("a size is too long");
  Size size;
  size.add_term({{kind, std::move(text), "", std::make_shared<std::pair<Size, Size>>(a, b)}}, 1);
  return size;
}

void Size::add_term(Product product, int64_t coefficient) {
  if (product.size() > most_factors || terms_.size() > most_terms) throw Unsupported("a size is too long");
  const auto term = terms_.try_emplace(std::move(product)).first;
  term->second = checked_coefficient(static_cast<__int128>(term->second) + coefficient);
  if (term->second == 0) terms_.erase(term);
}

const Size::Factor* Size::as(Factor::Kind kind) const {
  if (terms_.size() != 1) return nullptr;
  const auto& [product, coefficient] = *terms_.begin();
  return coefficient == 1 && product.size() == 1 && product[0].kind == kind ? product.data() : nullptr;
}

std::optional<int64_t> Size::number() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_.begin()->first.empty() ? std::optional(terms_.begin()->second) : std::nullopt;
}

std::optional<std::string> Size::variable_name() const {
  const Factor* factor = as(Factor::Kind::variable);
  return factor ? std::optional(factor->name) : std::nullopt;
}

std::set<std::string> Size::variables() const {
  std::set<std::string> names;
  for (const auto& [product, coefficient] : terms_) {
    for (const Factor& factor : product) {
      if (factor.operands) {
        names.merge(factor.operands->first.variables());
        names.merge(factor.operands->second.variables());
      } else {
        names.insert(factor.name);
      }
    }
  }
  return names;
}

Size Size::substituted(const std::function<Size(const std::string&)>& value_of) const {
  const auto value_of_factor = [&](const Factor& factor) {
    if (!factor.operands) return value_of(factor.name);
    const Size a = factor.operands->first.substituted(value_of);
    const Size b = factor.operands->second.substituted(value_of);
    if (factor.kind == Factor::Kind::quotient) return floor_div(a, b);
    return factor.kind == Factor::Kind::minimum ? smaller_of(a, b) : larger_of(a, b);
  };
  Size sum;
  for (const auto& [product, coefficient] : terms_) {
    Size term = coefficient;
    for (const Factor& factor : product) term = term * value_of_factor(factor);
    sum = sum + term;
  }
  return sum;
}

Size operator+(const Size& a, const Size& b) {
  Size sum = a;
  for (const auto& [product, coefficient] : b.terms_) sum.add_term(product, coefficient);
  return sum;
}

Size operator*(const Size& a, const Size& b) {
  Size result;
  for (const auto& [ours, our_coefficient] : a.terms_) {
    for (const auto& [theirs, their_coefficient] : b.terms_) {
      Size::Product product;
      std::ranges::merge(ours, theirs, std::back_inserter(product));
      result.add_term(std::move(product), times(our_coefficient, their_coefficient));
    }
  }
  return result;
}

/// The quotient, if the divisor is the same size, or is a single product that every term contains.
std::optional<Size> Size::divided_exactly(const Size& divisor) const {
  if (*this == divisor) return 1;
  if (divisor.terms_.size() != 1) return std::nullopt;
  const auto& [factors, number] = *divisor.terms_.begin();
  Size quotient;
  for (const auto& [product, coefficient] : terms_) {
    if (coefficient % number != 0 || !std::ranges::includes(product, factors)) return std::nullopt;
    Product rest;
    std::ranges::set_difference(product, factors, std::back_inserter(rest));
    quotient.add_term(std::move(rest), coefficient / number);
  }
  return quotient;
}

/// Whole multiples of the divisor move out of the quotient: `(h - 1) // 2` becomes `(h + 1) // 2 - 1`.
Size Size::divided_by_number(int64_t divisor) const {
  Size whole;
  Size remainder;
  int64_t common = divisor;
  for (const auto& [product, coefficient] : terms_) {
    const int64_t multiple = rounded_down(coefficient, divisor);
    whole.add_term(product, multiple);
    remainder.add_term(product, coefficient - multiple * divisor);
    if (!product.empty()) common = std::gcd(common, coefficient);
  }
  if (remainder.number()) return whole;
  // (2*h + 1) // 4 is h // 2.
  if (common > 1) return whole + floor_div(remainder.divided_by_number(common), divisor / common);

  // (h // 2 + 1) // 2 is (h + 2) // 4, which keeps a chain of strided windows short.
  for (const auto& [product, coefficient] : remainder.terms_) {
    if (coefficient != 1 || product.size() != 1 || product[0].kind != Factor::Kind::quotient) continue;
    const auto& [numerator, inner] = *product[0].operands;
    if (inner.number() < 1) continue;
    const Size others = remainder - of(Factor::Kind::quotient, numerator, inner);
    return whole + floor_div(numerator + others * inner, inner * divisor);
  }
  return whole + of(Factor::Kind::quotient, remainder, divisor);
}

Size floor_div(const Size& a, const Size& b) {
  if (b == 0) throw Unsupported("a size is divided by zero");
  if (const auto exact = a.divided_exactly(b)) return *exact;
  if (const auto divisor = b.number()) return *divisor > 0 ? a.divided_by_number(*divisor) : floor_div(-a, -b);
  return Size::of(Size::Factor::Kind::quotient, a, b);
}

Size smaller_of(const Size& a, const Size& b) {
  if (a.is_at_most(b)) return a;
  return b.is_at_most(a) ? b : Size::of(Size::Factor::Kind::minimum, a, b);
}

Size larger_of(const Size& a, const Size& b) {
  if (a.is_at_most(b)) return b;
  return b.is_at_most(a) ? a : Size::of(Size::Factor::Kind::maximum, a, b);
}

/// A number that the factor is never below, if one is known.
std::optional<int64_t> Size::lowest(const Factor& factor) {
  if (!factor.operands) return factor.may_be_zero ? 0 : 1;
  const auto a = factor.operands->first.lowest();
  const auto b = factor.operands->second.lowest();
  // An absent bound compares as less than any number, which is what it stands for.
  if (factor.kind == Factor::Kind::minimum) return std::min(a, b);
  if (factor.kind == Factor::Kind::maximum) return std::max(a, b);
  if (a && factor.operands->second.number()) return rounded_down(*a, *b);
  return a >= 0 && b >= 1 ? std::optional(0) : std::nullopt;
}

std::optional<int64_t> Size::lowest() const {
  int64_t sum = 0;
  for (const auto& [product, coefficient] : terms_) {
    int64_t term = coefficient;
    for (const Factor& factor : product) {
      const auto bound = lowest(factor);
      if (coefficient < 0 || !bound || (*bound < 0 && product.size() > 1)) return std::nullopt;
      term = times(term, *bound);
    }
    sum = checked_coefficient(sum + term);
  }
  return sum;
}

bool Size::is_at_most(const Size& other) const {
  if ((other - *this).lowest() >= 0) return true;
  if (const Factor* minimum = as(Factor::Kind::minimum)) {
    if (minimum->operands->first.is_at_most(other) || minimum->operands->second.is_at_most(other)) return true;
  }
  if (const Factor* quotient = as(Factor::Kind::quotient)) {
    const auto& [numerator, divisor] = *quotient->operands;
    if (numerator.lowest() >= 0 && divisor.lowest() >= 1 && numerator.is_at_most(other)) return true;
  }
  const Factor* maximum = other.as(Factor::Kind::maximum);
  return maximum && (is_at_most(maximum->operands->first) || is_at_most(maximum->operands->second));
}

std::string format_as(const Size& size) {
  std::string text;
  const auto append = [&](const Size::Product& product, int64_t coefficient) {
    std::vector<std::string> parts;
    if (std::abs(coefficient) != 1 || product.empty()) parts.push_back(std::to_string(std::abs(coefficient)));
    for (const Size::Factor& factor : product) {
      const bool needs_brackets =
          factor.kind == Size::Factor::Kind::quotient && (coefficient != 1 || product.size() > 1);
      parts.push_back(needs_brackets ? "(" + factor.text + ")" : factor.text);
    }
    const std::string_view sign = coefficient < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
    text += fmt::format("{}{}", sign, fmt::join(parts, "*"));
  };
  for (const auto& [product, coefficient] : size.terms_) {
    if (!product.empty()) append(product, coefficient);
  }
  if (const auto constant = size.terms_.find({}); constant != size.terms_.end()) append({}, constant->second);
  return text.empty() ? "0" : text;
}

}  // namespace onnxfix
