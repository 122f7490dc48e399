#include "legalize/pool_window.h"

#include "legalize/idioms.h"

namespace onnxfix {

PoolWindow::PoolWindow(const Type& input, const Attributes& attributes)
    : kernel(attributes.get<Ints>("kernel_shape")),
      strides(attributes.get<Ints>("strides", Ints(kernel.size(), 1))),
      dilations(attributes.get<Ints>("dilations", Ints(kernel.size(), 1))),
      pads(attributes.get<Ints>("pads", Ints(2 * kernel.size()))),
      is_same_padded(attributes.get<std::string>("auto_pad", "").starts_with("SAME")),
      pads_for_floor(pads) {
  const size_t rank = kernel.size();
  const auto within = [](const Ints& list, size_t count, int64_t least) {
    return list.size() == count && std::ranges::all_of(list, [=](int64_t n) { return n >= least && n < slice_end; });
  };
  require(
      within(kernel, rank, 1) && within(strides, rank, 1) && within(dilations, rank, 1) && within(pads, 2 * rank, 0),
      "its kernel, strides, dilations and pads don't fit together");
  if (is_same_padded || !attributes.flag("ceil_mode")) return;

  for (size_t i = 0; i < rank; ++i) {
    const auto axis = static_cast<int64_t>(i) + 2;
    const int64_t extent = (kernel[i] - 1) * dilations[i] + 1;
    int64_t& end = pads_for_floor[rank + i];
    const auto length = input.size(axis);
    if (!length && end + strides[i] <= extent) {
      end += strides[i] - 1;
      continue;
    }
    if (!length) throw Unsupported("the size of its input on axis {} is not known", axis);
    require(*length < slice_end, "its input is too large");
    const int64_t filled = *length + pads[i];
    const int64_t last_start = (filled + end - extent + strides[i] - 1) / strides[i] * strides[i];
    drops_one |= last_start >= filled;
    if (last_start < filled) end = std::max(end, last_start + extent - filled);
  }
}

void PoolWindow::round_down(Attributes& attributes) const {
  attributes.erase("ceil_mode");
  if (is_same_padded) return;
  attributes.erase("auto_pad");
  attributes.set({"pads", pads_for_floor});
}

}  // namespace onnxfix
