#include <array>

#include "base/text.h"
#include "rewrite/stored_tensor.h"

namespace onnxfix {
namespace {

bool is_read_for_a_shape(const Use& use) {
  const Node& reader = *use.node;
  // A function may pass it on to any op.
  if (reader.graph().model().find_function(reader.op())) return true;
  // libonnx also looks at the indices of OneHot, to see whether any is negative.
  return traits_of(reader).decides_shape(use.index) || reader.is("OneHot");
}

bool is_needed_inside(const StoredTensor& tensor) {
  if (tensor.node && !tensor.node->is("Constant")) return true;
  return tensor.value() && tensor.literal->dims.size() <= 1 &&
         std::ranges::any_of(tensor.value()->uses(), is_read_for_a_shape);
}

void embed_small_tensors(Model& model, Rewriter& rewriter) {
  constexpr size_t small = 1024;  // Where the onnx package draws the line.
  std::vector<StoredTensor> tensors = stored_tensors(model);
  std::erase_if(tensors, [](const StoredTensor& tensor) {
    return !tensor.literal->external || tensor.literal->stored_size() >= small || tensor.literal->defect();
  });
  const auto needed = std::ranges::find_if(tensors, is_needed_inside);
  if (needed == tensors.end()) return;
  rewriter
      .report(needed->place(), "'{}' is needed to load the model, but is external; embedding {}", needed->name(),
              counted(tensors.size(), "small tensor"))
      .fix([&] {
        for (const StoredTensor& tensor : tensors) {
          Literal literal = *tensor.literal;
          const Bytes bytes = *std::exchange(literal.external, std::nullopt)->bytes;
          if (!bytes.empty()) literal.payloads = {{Literal::Encoding::raw, bytes}};
          tensor.replace(std::move(literal));
        }
      });
}

}  // namespace

extern const Rule external_small_tensor{
    .name = "external-small-tensor",
    .summary =
        "A shape, a list of axes or an attribute is stored as external data, where shape inference can't read it.",
    .symptom = "Cannot parse data from external tensors. Please load external data into raw data for tensor: x",
    .remedy = "Move all tensors of less than 1 KiB into the model file.",
    .phase = Phase::order,
    .on_model = embed_small_tensors};

}  // namespace onnxfix
