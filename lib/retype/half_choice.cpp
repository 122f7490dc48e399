#include "retype/half_choice.h"

namespace onnxfix {
namespace {

template <class T>
bool take_out(std::vector<T*>& chosen, std::map<std::string, std::vector<const T*>>& kept, const std::string& reason,
              const std::function<bool(const T*)>& stays) {
  const auto staying = std::ranges::stable_partition(chosen, std::not_fn(stays));
  if (staying.empty()) return false;
  kept[reason].append_range(staying);
  chosen.erase(staying.begin(), staying.end());
  return true;
}

}  // namespace

bool HalfChoice::keep_nodes(const std::string& reason, const std::function<bool(const Node*)>& stays) {
  return take_out(nodes, kept_nodes, reason, stays);
}

bool HalfChoice::keep_weights(const std::string& reason, const std::function<bool(const Value*)>& stays) {
  return take_out(weights, kept_weights, reason, stays);
}

}  // namespace onnxfix
