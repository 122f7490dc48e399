#include "exec/kernel.h"

#include "ir/cast.h"

namespace onnxfix {

const Datum& Call::datum(size_t index) const {
  require(has(index), "input {} is missing", index);
  return inputs[index];
}

std::optional<Ints> Call::ints(size_t index, std::string_view attribute) const {
  return has(index) ? (*this)[index].ints() : attributes.optional<Ints>(attribute);
}

Outputs call_in_float32(Kernel kernel, const Call& call) {
  const auto is_narrow = [](const Datum& datum) { return datum.is_tensor() && is_narrow_float(datum.tensor().type()); };
  const auto first = std::ranges::find_if(call.inputs, is_narrow);
  if (first == call.inputs.end()) return kernel(call);

  std::vector<Datum> wide;
  for (const Datum& input : call.inputs)
    wide.push_back(is_narrow(input) ? cast(input.tensor(), DataType::float32) : input);
  Call wide_call = call;
  wide_call.inputs = wide;
  Outputs outputs = kernel(wide_call);
  for (Datum& output : outputs) {
    if (output.is_tensor() && output.tensor().type() == DataType::float32) {
      output = cast(output.tensor(), first->tensor().type());
    }
  }
  return outputs;
}

size_t normalize_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

}  // namespace onnxfix
