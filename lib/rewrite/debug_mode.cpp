#include "rewrite/debug_mode.h"

#include <fmt/ranges.h>

#include <cstdlib>
#include <ranges>

#include "base/message.h"
#include "base/text.h"
#include "io/onnx_text.h"
#include "io/staged_file.h"

namespace onnxfix {

DebugMode::DebugMode(const Model& model) : model_(model) {
  const char* setting = std::getenv("ONNXFIX_DEBUG");
  for (const auto part : std::views::split(std::string_view(setting ? setting : ""), ',')) {
    const std::string_view word(part);
    if (word == "check") {
      checks_ = true;
    } else if (word == "log") {
      logs_ = true;
    } else if (word.starts_with("dump=")) {
      dump_folder_ = word.substr(word.find('=') + 1);
    } else {
      throw UsageError("ONNXFIX_DEBUG: '{}' is none of check, log and dump=DIR", word);
    }
  }
  if (checks_) broken_ = broken_invariants(model_);
  dump("input");
}

void DebugMode::after_fix(const Finding& finding) {
  if (logs_) print_message(fmt::format("{} {}: {}", finding.rule, finding.location, finding.message));
  dump(finding.rule);
  if (!checks_) return;
  unchecked_rules_.insert(finding.rule);
  // A check walks the whole model, so a large one gets one for each sweep.
  constexpr size_t largest_checked_at_once = 2000;
  if (model_.node_ids() <= largest_checked_at_once) check();
}

void DebugMode::after_sweep() {
  if (!unchecked_rules_.empty()) check();
}

void DebugMode::check() {
  std::map<Invariant, std::string> now = broken_invariants(model_);
  for (const auto& [invariant, place] : now) {
    if (broken_.contains(invariant)) continue;
    throw InternalError("after a fix of the rule {}, {}", fmt::join(unchecked_rules_, " or "), place);
  }
  broken_ = std::move(now);
  unchecked_rules_.clear();
}

void DebugMode::dump(std::string_view label) {
  if (dump_folder_.empty()) return;
  write_file(fmt::format("{}/{:04}-{}.onnxtxt", dump_folder_, dump_count_++, label), exact_text.model(model_));
}

}  // namespace onnxfix
