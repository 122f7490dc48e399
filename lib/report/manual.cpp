#include "report/manual.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "report/symptoms.h"
#include "rewrite/driver.h"

namespace onnxfix {
namespace {

const Rule invalid_model{
    .name = "invalid-model",
    .summary = "The ONNX checker, which has the last word, rejects the model for a reason that no rule recognizes.",
    .symptom = "onnx.onnx_cpp2py_export.checker.ValidationError",
    .remedy = "None. The finding quotes the checker. --partial writes the model with the other repairs.",
    .safety = Safety::none};

const Rule not_a_model{
    .name = "not-a-model",
    .summary =
        "The file is no ONNX model: a Git LFS pointer, a download that was cut off, a web page, an archive, or "
        "another framework's format.",
    .symptom =
        "INVALID_PROTOBUF : Load model from model.onnx failed:Protobuf parsing failed.\n"
        "Unable to parse proto from file\n"
        "google.protobuf.message.DecodeError: Error parsing message\n"
        "No graph was found in the protobuf.",
    .remedy = "None. onnxfix says what the file is and how to get the model, and exits with 2.",
    .safety = Safety::none};

/// "error, safe fix"
std::string kind(const Rule& rule) {
  if (rule.is_on_request()) return "on request";
  return fmt::format("{}, {} fix", rule.severity == Severity::error ? "error" : "warning",
                     rule.safety == Safety::safe     ? "safe"
                     : rule.safety == Safety::unsafe ? "unsafe"
                                                     : "no");
}

std::string_view first_sentence(std::string_view text) {
  return text.contains(". ") ? text.substr(0, text.find(". ") + 1) : text;
}

std::string wrapped(std::string_view text, std::string_view indent = "") {
  constexpr size_t width = 100;
  std::string lines;
  std::string line;
  for (const auto word : std::views::split(text, ' ')) {
    if (!line.empty() && line.size() + word.size() >= width) lines += std::exchange(line, {}) + "\n";
    line.append(line.empty() ? indent : " ").append_range(word);
  }
  return lines + line + "\n";
}

std::string rule_page(const Rule& rule) {
  std::string text = fmt::format("{} ({})\n\n{}", rule.name, kind(rule), wrapped(rule.summary));
  if (!rule.symptom.empty()) text += "\nSymptoms:\n";
  for (const auto line : std::views::split(rule.symptom, '\n')) text += fmt::format("  {}\n", std::string_view(line));
  return text + "\nRemedy:\n" + wrapped(rule.remedy, "  ");
}

std::string escaped(std::string_view prose) {
  std::string text;
  for (const char c : prose) text.append(std::string_view("*<|").contains(c) ? "\\" : "").push_back(c);
  return text;
}

}  // namespace

Manual::Manual(Rules rules) : entries_(std::from_range, rules) {
  entries_.append_range(std::array{&invalid_model, &not_a_model});
  std::ranges::sort(entries_, {}, &Rule::name);
}

std::string Manual::index() const {
  std::string text;
  for (const Rule* rule : entries_) {
    text += fmt::format("{:<30}{:<21}{}\n", rule->name, kind(*rule), first_sentence(rule->summary));
  }
  return text;
}

std::string Manual::markdown() const {
  std::string text = R"(# Rules

<!-- Generated: onnxfix explain --markdown > docs/rules.md -->

An **error** means that the model is invalid, can't run or is known to be wrong. A **warning** is a hazard in a model
that works. A **safe** fix is the only reading of the file, and is applied by default. An **unsafe** one is a likely
guess, applied with `--unsafe`, when `--select` names it, or when `--test-data` confirms it. A rule **on request** is
switched on by an option or a target. Each rule is listed with its usual kind; a finding says which applies to it.

`onnxfix explain RULE` prints an entry, and `onnxfix explain "MESSAGE"` finds the one for an error message.

| Rule | Kind | Finds |
|---|---|---|
)";
  for (const Rule* rule : entries_) {
    text +=
        fmt::format("| [{0}](#{0}) | {1} | {2} |\n", rule->name, kind(*rule), escaped(first_sentence(rule->summary)));
  }
  for (const Rule* rule : entries_) {
    text += fmt::format("\n## {}\n\n{}\n\n", rule->name, escaped(rule->summary));
    if (!rule->symptom.empty()) text += fmt::format("```text\n{}\n```\n\n", rule->symptom);
    text += fmt::format("**Remedy** ({}): {}\n", kind(*rule), escaped(rule->remedy));
  }
  return text;
}

std::optional<std::string> Manual::explain(std::string_view subject) const {
  const std::vector<const Rule*> matches = rules_for_message(entries_, subject);
  const bool is_name = subject.find_first_of(" \n") == std::string_view::npos;
  if (is_name && (matches.empty() || std::ranges::contains(entries_, subject, &Rule::name))) {
    return rule_page(find_rule(entries_, subject));
  }
  if (matches.empty()) return std::nullopt;
  std::string text = rule_page(*matches.front());
  if (matches.size() == 1) return text;
  const auto others = matches | std::views::drop(1) | std::views::transform(&Rule::name);
  return text + "\n" +
         wrapped(fmt::format("Such a message can also come from {}. `onnxfix check MODEL` tells which.",
                             fmt::join(others, ", ")));
}

}  // namespace onnxfix
