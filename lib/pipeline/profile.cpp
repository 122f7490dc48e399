#include "pipeline/profile.h"

#include <cmath>

#include "exec/nn/operands.h"
#include "ir/dispatch.h"
#include "ir/model.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

std::string describe(const Node& node) { return fmt::format("{} ({})", location(node), node.op()); }

}  // namespace

void Profile::record(const Node& node, std::span<const Datum> outputs, double seconds) {
  for (const Datum& output : outputs.first(std::min(outputs.size(), node.outputs().size()))) {
    if (!output.is_tensor() || !is_float(output.tensor().type())) continue;
    const Tensor numbers = widened(output.tensor());
    dispatch(FloatTypes{}, numbers.type(), [&]<class T> {
      for (const T number : numbers.values<T>()) {
        if (std::isfinite(number)) continue;
        if (auto& first = std::isnan(number) ? first_nan : first_infinity; !first) first = describe(node);
      }
    });
  }
  if (!node.subgraphs().empty() || node.graph().model().find_function(node.op())) return;
  Cost& cost = by_op[format_as(node.op())];
  cost.seconds += seconds;
  ++cost.calls;
  if (seconds > slowest_seconds) std::tie(slowest_node, slowest_seconds) = std::pair(describe(node), seconds);
}

}  // namespace onnxfix
