#include "zoo/pattern.h"

#include <fnmatch.h>

#include <vector>

#include "io/paths.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

bool matches_start(const fs::path& pattern, const fs::path& path) {
  const std::vector<fs::path> names(path.begin(), path.end());
  // Whether the pattern so far can stand for the first i names.
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  for (const fs::path& part : pattern) {
    if (part.empty()) continue;
    std::vector<bool> next(reached.size());
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = part == "**" ? reached[i] || (i > 0 && next[i - 1])
                             : i > 0 && reached[i - 1] &&
                                   (part == names[i - 1] || ::fnmatch(part.c_str(), names[i - 1].c_str(), 0) == 0);
    }
    reached = std::move(next);
  }
  return std::ranges::contains(reached, true);
}

}  // namespace

bool is_anchored(const std::string& pattern) { return pattern.find('/') < pattern.find_last_not_of('/'); }

std::string anchored_at(const std::string& pattern, const fs::path& base) {
  if (!is_anchored(pattern)) return pattern;
  std::string literal;
  for (const char letter : base.string()) {
    if (std::string_view("*?[\\").contains(letter)) literal += '\\';
    literal += letter;
  }
  return (fs::path(literal) / pattern).lexically_normal();
}

bool matches(const std::string& pattern, const fs::path& path, const fs::path& base) {
  if (pattern.empty()) return false;
  // Where a link is on the way, either spelling may be the one that leads through `base`.
  const fs::path written = fs::absolute(path).lexically_normal();
  const fs::path absolute = lies_within(written, base) ? written : real_name(path);
  if (!is_anchored(pattern)) {
    return matches_start((fs::path("**") / pattern).lexically_normal(), absolute.lexically_relative(base));
  }
  const fs::path anchored = anchored_at(pattern, base);
  return matches_start(anchored, absolute) || matches_start(anchored, written);
}

}  // namespace onnxfix
