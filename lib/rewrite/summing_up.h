#pragma once

#include <span>

#include "rewrite/finding.h"

namespace onnxfix {

/// Merges all the fixes of each of these rules into one finding, which stands where the first of them stood:
///
///   main/Identity_0: it passes its input on                     model: 47 places, 47 nodes fewer
///   main/Identity_1: it passes its input on, and so on
///
/// The rules must preserve meanings and leave the interface alone.
std::vector<Finding> summed_up(std::vector<Finding> findings, std::span<const std::string> rules);

}  // namespace onnxfix
