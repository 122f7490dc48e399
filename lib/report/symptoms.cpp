#include "report/symptoms.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"

namespace onnxfix {
namespace {

/// Each word, and each pair of neighbours. Numbers and single letters are mere examples.
std::set<std::string> phrases(std::string_view text) {
  std::set<std::string> found;
  std::string previous;
  std::string word;
  for (const char c : lower_case(text) + " ") {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      word += c;
    } else if (word.size() > 1 && std::isdigit(word.front()) == 0) {
      found.insert(word);
      if (!previous.empty()) found.insert(previous.append(" ").append(word));
      previous = std::exchange(word, {});
    } else if (!word.empty()) {
      previous = word = {};
    }
  }
  return found;
}

/// 0 unless half of the symptom, or a clause of it, is there. Of two that are, the longer says more.
double resemblance(std::string_view symptom, const std::set<std::string>& message) {
  const std::set<std::string> own = phrases(symptom);
  const auto shared = std::ranges::count_if(own, [&](const std::string& phrase) { return message.contains(phrase); });
  // A long symptom may have been pasted only in part: five words in a row, or so.
  constexpr std::ptrdiff_t a_clause = 9;
  if (shared == 0 || shared < std::min(std::ssize(own) / 2, a_clause)) return 0;
  return static_cast<double>(shared * shared) / static_cast<double>(own.size());
}

}  // namespace

std::vector<const Rule*> rules_for_message(Rules rules, std::string_view message) {
  const std::set<std::string> given = phrases(message);
  std::multimap<double, const Rule*, std::greater<>> ranked;
  for (const Rule* rule : rules) {
    double best = 0;
    for (const auto line : std::views::split(rule->symptom, '\n')) {
      best = std::max(best, resemblance(std::string_view(line), given));
    }
    if (best > 0) ranked.emplace(best, rule);
  }
  std::vector<const Rule*> closest;
  for (const auto& [score, rule] : ranked) {
    if (score >= ranked.begin()->first / 2) closest.push_back(rule);
  }
  return closest;
}

}  // namespace onnxfix
