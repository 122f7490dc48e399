#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/utf8.h"

namespace onnxfix {

std::string json_list(std::span<const std::string> items) {
  nlohmann::json list = nlohmann::json::array();
  for (const std::string& item : items) list.push_back(bytes_to_unicode(item));
  return list.dump();
}

}  // namespace onnxfix
