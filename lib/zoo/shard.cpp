#include "zoo/shard.h"

#include <charconv>

#include "base/error.h"

namespace onnxfix {

Shard Shard::parse(std::string_view text) {
  const auto number = [](std::string_view digits) {
    uint64_t value = 0;
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
  };
  const size_t slash = text.find('/');
  const Shard shard{number(text.substr(0, slash)), slash == text.npos ? 0 : number(text.substr(slash + 1))};
  if (shard.number < 1 || shard.number > shard.count) {
    throw UsageError("--shard {}: expected K/N, with K from 1 to N", text);
  }
  return shard;
}

// Spelled out, since std::hash may differ between the machines that share a zoo. It is FNV-1a, whose low bits
// alone are too regular.
bool Shard::holds(std::string_view relative_path) const {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : relative_path) hash = (hash ^ byte) * 0x100000001b3;
  return (hash ^ (hash >> 32)) % count == number - 1;
}

}  // namespace onnxfix
