#include "exec/kernel_table.h"

#include <limits>

#include "ir/model.h"
#include "schema/schema.h"

namespace onnxfix {

// One line for each file in ops/.
#define ONNXFIX_OP_FAMILIES(FAMILY) \
  FAMILY(activation)                \
  FAMILY(attention)                 \
  FAMILY(binary)                    \
  FAMILY(casts)                     \
  FAMILY(constant)                  \
  FAMILY(control_flow)              \
  FAMILY(convolution)               \
  FAMILY(detection)                 \
  FAMILY(einsum)                    \
  FAMILY(gather)                    \
  FAMILY(linear_algebra)            \
  FAMILY(logic)                     \
  FAMILY(loss)                      \
  FAMILY(microsoft_attention)       \
  FAMILY(microsoft_gelu)            \
  FAMILY(microsoft_quantization)    \
  FAMILY(ml_encoders)               \
  FAMILY(ml_features)               \
  FAMILY(ml_linear)                 \
  FAMILY(ml_trees)                  \
  FAMILY(normalization)             \
  FAMILY(optimizers)                \
  FAMILY(pool)                      \
  FAMILY(quantization)              \
  FAMILY(random)                    \
  FAMILY(rearrange)                 \
  FAMILY(recurrent)                 \
  FAMILY(reduce)                    \
  FAMILY(resize)                    \
  FAMILY(sampling)                  \
  FAMILY(scatter)                   \
  FAMILY(sequence)                  \
  FAMILY(shape)                     \
  FAMILY(signal)                    \
  FAMILY(slice_and_pad)             \
  FAMILY(softmax)                   \
  FAMILY(sorting)                   \
  FAMILY(strings)                   \
  FAMILY(tf_idf)                    \
  FAMILY(unary)

#define ONNXFIX_DECLARE(family) KernelTable family##_kernels();
ONNXFIX_OP_FAMILIES(ONNXFIX_DECLARE)

const KernelTable& all_kernels() {
  static const KernelTable table = [] {
    KernelTable all;
#define ONNXFIX_APPEND(family) all.append_range(family##_kernels());
    ONNXFIX_OP_FAMILIES(ONNXFIX_APPEND)
    std::ranges::sort(all, {}, [](const KernelEntry& entry) { return std::pair(entry.op, entry.since); });
    return all;
  }();
  return table;
}

const KernelEntry* find_kernel(const OpName& op, int64_t opset) {
  if (op.type.contains('.')) return nullptr;  // It would pass for an op of another domain.
  const std::string name = format_as(op);
  const auto versions = std::ranges::equal_range(all_kernels(), std::string_view(name), {}, &KernelEntry::op);
  if (versions.empty()) return nullptr;
  const auto newer = std::ranges::upper_bound(versions, opset, {}, &KernelEntry::since);
  return &*(newer == versions.begin() ? newer : std::prev(newer));
}

const KernelEntry* find_kernel(const Node& node) {
  const auto opset = execution_opset(node);
  return opset && !node.graph().model().find_function(node.op()) ? find_kernel(node.op(), *opset) : nullptr;
}

}  // namespace onnxfix
