#include "analysis/dim_names.h"
#include "base/error.h"
#include "support/property.h"

namespace onnxfix {
namespace {

std::string normal_form(std::string_view text) { return format_as(parse_size(text).value()); }

using Numbers = std::map<std::string, int64_t>;

/// A random expression, and what it comes to for these values of its variables.
std::pair<Size, int64_t> draw_expression(const Numbers& numbers, int depth) {
  if (depth == 0 || draw(5) == 0) {
    const int64_t number = draw_between(-3, 8);
    const auto name = draw_from<std::string>({"a", "b", "c"});
    return draw(3) == 0 ? std::pair(Size(number), number) : std::pair(Size::variable(name), numbers.at(name));
  }
  const auto [a, x] = draw_expression(numbers, depth - 1);
  const auto [b, y] = draw_expression(numbers, depth - 1);
  const auto divided = [&](int64_t by) { return static_cast<int64_t>(std::floor(static_cast<double>(x) / by)); };
  const int64_t divisor = draw_between(1, 6);
  switch (draw(7)) {
    case 0: return {a + b, x + y};
    case 1: return {a - b, x - y};
    case 2: return {a * b, x * y};
    case 3: return {smaller_of(a, b), std::min(x, y)};
    case 4: return {larger_of(a, b), std::max(x, y)};
    case 5: return y == 0 ? std::pair(a, x) : std::pair(floor_div(a, b), divided(y));
    default: return {floor_div(a, divisor), divided(divisor)};
  }
}

}  // namespace

TEST_CASE("sizes that are computed in different ways have one form") {
  CHECK(normal_form("seq + past") == "past + seq");
  CHECK(normal_form("(a + b)*2 - b") == "2*a + b");
  CHECK(normal_form("seq*batch*768 // 768") == "batch*seq");
  CHECK(normal_form("(h - 1)//2 + 1") == "(h + 1) // 2");
  CHECK(normal_form("((h + 1)//2 + 1)//2") == "(h + 3) // 4");
  CHECK(normal_form("(2*h + 1)//4") == "h // 2");
  CHECK(normal_form("Min(seq, past + seq)") == "seq");
  CHECK(normal_form("max(seq, min(512, seq))") == "seq");
}

TEST_CASE("a dim name that is no expression has no size") {
  for (const char* name : {"", "a b", "N/A", "2x", "floor(h/2)", "a +", "(a", "1//0", "99999999999999999999"}) {
    INFO(name);
    CHECK_FALSE(parse_size(name));
  }
  CHECK_FALSE(parse_size(std::string(100'000, '(')));
}

TEST_CASE("a size that would overflow is refused") {
  const Size huge = Size::variable("n") * (int64_t{1} << 40);
  CHECK_THROWS_AS(huge * huge, Unsupported);
}

TEST_CASE("a size has the value of the expression that it was made of, and reads back as itself") {
  check_property(3000, [] {
    const Numbers numbers{{"a", draw_between(1, 9)}, {"b", draw_between(1, 9)}, {"c", draw_between(1, 40)}};
    const auto [size, expected] = draw_expression(numbers, 3);
    RC_LOG() << format_as(size);
    RC_ASSERT(size.substituted([&](const std::string& name) { return numbers.at(name); }).number().value() == expected);
    RC_ASSERT(format_as(parse_size(format_as(size)).value()) == format_as(size));
  });
}

}  // namespace onnxfix
