// Ops that make a tensor out of attributes and sizes.

#include "ir/constant.h"
#include "exec/kernel.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

Outputs constant(const Call& call) {
  const LiteralRef literal = constant_attribute(call.attributes);
  require(literal != nullptr, "it has no value");
  return literal->load();
}

Outputs constant_of_shape(const Call& call) {
  const auto given = call.attributes.optional<LiteralRef>("value");
  const Tensor value = given ? (*given)->load() : Tensor::scalar(0.0F);
  require(value.size() == 1, "its value has {} elements, not one", value.size());
  Tensor result = Tensor::uninitialized(value.type(), call[0].ints());
  dispatch_cell(value.type(),
                [&]<class Cell> { std::ranges::fill(result.mutable_cells<Cell>(), value.cells<Cell>()[0]); });
  return result;
}

}  // namespace

KernelTable constant_kernels() {
  return {
      {"Constant", 1, constant},
      {"ConstantOfShape", 9, constant_of_shape},
  };
}

}  // namespace onnxfix
