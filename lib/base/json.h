#pragma once

#include <span>
#include <string>

namespace onnxfix {

/// `["cat","dog"]`. Bytes that are not UTF-8 are spelled as `bytes_to_unicode` does.
std::string json_list(std::span<const std::string> items);

}  // namespace onnxfix
