#pragma once

// The size of an axis, as an expression of the sizes that callers choose: `batch*seq`, `past + seq`, `(h + 1) // 2`.
//
// A Size is kept in a normal form, a sum of products, so that sizes which were computed in different ways compare
// equal: `(a + b)*2 - b` is `2*a + b`, and `h // 2 // 2` is `h // 4`. Equal sizes are equal for all values of their
// variables. Sizes that differ may still be equal, since not every identity is known.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace onnxfix {

/// Variables stand for numbers of at least 1, unless they may be zero. Any operation throws Unsupported if its result
/// would overflow, divide by zero or be too long to be of use.
class Size {
 public:
  Size(int64_t number = 0);
  static Size variable(const std::string& name, bool may_be_zero = false);

  /// Its value, if it has no variables.
  std::optional<int64_t> number() const;
  /// The name, if it is a single variable.
  std::optional<std::string> variable_name() const;
  std::set<std::string> variables() const;
  /// With each variable replaced. Numbers for all of them give a number.
  Size substituted(const std::function<Size(const std::string&)>& value_of) const;

  /// Whether it can be shown that this is never larger than `other`.
  bool is_at_most(const Size& other) const;

  bool operator==(const Size&) const = default;
  Size operator-() const { return *this * -1; }
  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b) { return a + -b; }
  friend Size operator*(const Size& a, const Size& b);
  /// Rounds down, as Python's `//` does.
  friend Size floor_div(const Size& a, const Size& b);
  friend Size ceil_div(const Size& a, const Size& b) { return floor_div(a + b - 1, b); }
  friend Size smaller_of(const Size& a, const Size& b);
  friend Size larger_of(const Size& a, const Size& b);

  /// As `parse_size` reads it.
  friend std::string format_as(const Size& size);

  /// What can't be multiplied out any further.
  struct Factor {
    enum class Kind : uint8_t { variable, quotient, minimum, maximum };

    Kind kind;
    /// It is different for different factors, and orders them.
    std::string text;
    /// Of a variable.
    std::string name;
    /// Of the other kinds.
    std::shared_ptr<const std::pair<Size, Size>> operands;
    /// Of a variable.
    bool may_be_zero = false;

    bool operator==(const Factor& other) const { return text == other.text; }
    auto operator<=>(const Factor& other) const { return text <=> other.text; }
  };
  /// Sorted. The empty product is 1.
  using Product = std::vector<Factor>;

  /// The coefficient of each product, for a caller that computes the size in its own way.
  const std::map<Product, int64_t>& terms() const { return terms_; }
  static Size from_factor(const Factor& factor);

 private:
  static Size of(Factor::Kind kind, const Size& a, const Size& b);
  void add_term(Product product, int64_t coefficient);
  /// The factor, if the whole size is just one of this kind.
  const Factor* as(Factor::Kind kind) const;
  std::optional<Size> divided_exactly(const Size& divisor) const;
  Size divided_by_number(int64_t divisor) const;
  std::optional<int64_t> lowest() const;
  static std::optional<int64_t> lowest(const Factor& factor);

  /// The coefficient of each product. None is 0.
  std::map<Product, int64_t> terms_;
};

}  // namespace onnxfix
