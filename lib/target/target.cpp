#include "target/target.h"

#include "ir/graph.h"

namespace onnxfix {

bool Lacks::has(const OpName& op) const {
  return !ops.empty() && (std::ranges::contains(ops, format_as(op)) || std::ranges::contains(ops, op.domain + ".*"));
}

std::vector<DataType> Target::lacked_types() const {
  std::vector<DataType> types;
  for (int32_t number = 1; is_known(DataType{number}); ++number) {
    if (who_lacks(DataType{number})) types.push_back(DataType{number});
  }
  return types;
}

}  // namespace onnxfix
