#pragma once

#include <string_view>
#include <vector>

#include "rewrite/rule.h"

namespace onnxfix {

/// The rules with a symptom that an error message resembles, the closest first. The message may have other names
/// and numbers than the symptom, and any amount of text around it.
std::vector<const Rule*> rules_for_message(Rules rules, std::string_view message);

}  // namespace onnxfix
