// Ops that reorder, repeat, join or divide tensors.

#include "exec/broadcast.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

Outputs permute_axes(const Call& call) {
  Ints reversed = axis_range(0, call[0].rank());
  std::ranges::reverse(reversed);
  return transpose(call[0], call.attributes.get<Ints>("perm", reversed));
}

Outputs expand(const Call& call) { return broadcast_to(call[0], broadcast_shape(call[0].shape(), call[1].ints())); }

Outputs tile(const Call& call) {
  const Tensor& x = call[0];
  Ints repeats = call[1].ints();
  if (call.has(2)) {  // Before opset 6, it repeats one axis.
    repeats.assign(x.rank(), 1);
    repeats[normalize_axis(call[2].only_int(), x.rank())] = call[1].only_int();
  }
  require(std::ssize(repeats) == x.rank(), "it has {} repeats for rank {}", repeats.size(), x.rank());
  const Ints strides = strides_of(x.shape());
  Subarray copies;
  Shape shape;
  for (size_t i = 0; i < repeats.size(); ++i) {
    const Shape pair{repeats[i], x.shape()[i]};
    copies.shape.append_range(pair);
    copies.strides.append_range(Ints{0, strides[i]});
    shape.push_back(element_count(pair));
  }
  return extract(x, copies).reshaped(shape);
}

/// Exporters leave in inputs that add nothing, and give them any type: blank ones, those that are empty on the
/// axis, and PyTorch's empty tensor of shape [0], which goes with any rank.
Tensor join_inputs(const Call& call, int64_t axis) {
  std::vector<Tensor> given;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.has(i) || call.is_strict) given.push_back(call[i]);
  }
  require(!given.empty(), "it has no inputs");
  if (call.is_strict) return concat(given, axis);
  const auto has_axes = [](const Tensor& x) { return x.rank() > 0; };
  if (std::ranges::any_of(given, [](const Tensor& x) { return x.rank() > 1; })) {
    std::erase_if(given, [](const Tensor& x) { return x.shape() == Shape{0}; });
  }
  const auto adds_nothing = [&](const Tensor& x) { return has_axes(x) && x.dim(axis) == 0; };
  std::vector<Tensor> parts;
  for (const Tensor& x : given) {
    if (!adds_nothing(x)) parts.push_back(has_axes(x) ? x : x.reshaped({1}));
  }
  return parts.empty() ? given[0] : concat(parts, axis);
}

Outputs concatenate(const Call& call) { return join_inputs(call, call.attributes.get<int64_t>("axis")); }

Outputs concatenate_channels_by_default(const Call& call) {
  return join_inputs(call, call.attributes.get<int64_t>("axis", 1));
}

Outputs divide_axis(const Call& call) {
  const int64_t axis = call.attributes.get<int64_t>("axis", 0);
  const auto count = static_cast<int64_t>(call.output_count());
  require(count > 0, "it has no outputs");
  Ints lengths = call.ints(1, "split").value_or(Ints{});
  if (lengths.empty()) {
    const int64_t total = call[0].dim(axis);
    const std::optional<int64_t> asked = call.attributes.optional<int64_t>("num_outputs");
    require(asked.value_or(count) == count, "num_outputs is {}, but it has {} outputs", asked.value_or(0), count);
    require(asked || total % count == 0, "a dim of {} can't be split into {} equal parts", total, count);
    lengths.assign(count, (total + count - 1) / count);
    lengths.back() = total - lengths.front() * (count - 1);
  }
  require(std::ssize(lengths) == count, "it has {} lengths for {} outputs", lengths.size(), count);
  return std::vector<Datum>(std::from_range, split(call[0], axis, lengths));
}

int64_t block_size(const Call& call) {
  require(call[0].rank() == 4, "it takes rank 4, not {}", call[0].rank());
  const auto size = call.attributes.get<int64_t>("blocksize");
  require(size > 0 && size < 1 << 28, "the block size {} is out of range", size);
  return size;
}

Outputs depth_to_space(const Call& call) {
  const Tensor& x = call[0];
  const int64_t block = block_size(call);
  const auto mode = call.attributes.get<std::string>("mode", "DCR");
  require(mode == "DCR" || mode == "CRD", "'{}' is not a mode of DepthToSpace", mode);
  require(x.dim(1) % (block * block) == 0, "{} channels don't fill blocks of {} by {}", x.dim(1), block, block);
  const int64_t n = x.dim(0), c = x.dim(1) / (block * block), h = x.dim(2), w = x.dim(3);
  const Tensor moved = mode == "DCR" ? transpose(x.reshaped({n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2})
                                     : transpose(x.reshaped({n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3});
  return moved.reshaped({n, c, h * block, w * block});
}

Outputs space_to_depth(const Call& call) {
  const Tensor& x = call[0];
  const int64_t block = block_size(call);
  require(x.dim(2) % block == 0 && x.dim(3) % block == 0, "the image is not made of blocks of {} by {}", block, block);
  const int64_t n = x.dim(0), c = x.dim(1), h = x.dim(2) / block, w = x.dim(3) / block;
  const Tensor moved = transpose(x.reshaped({n, c, h, block, w, block}), {0, 3, 5, 1, 2, 4});
  return moved.reshaped({n, c * block * block, h, w});
}

Outputs trilu(const Call& call) {
  const Tensor& x = call[0];
  const int64_t k = call.has(1) ? call[1].only_int() : 0;
  const bool upper = call.attributes.flag("upper", true);
  const Tensor kept = map_elements<int64_t>(diagonal_numbers(x.dim(-2), x.dim(-1)),
                                            [=](int64_t diagonal) { return upper ? diagonal >= k : diagonal <= k; });
  return choose(kept, x, Tensor(x.type(), {}));
}

Outputs reverse_sequence(const Call& call) {
  const Tensor& x = call[0];
  const auto axes = normalize_axes(
      {call.attributes.get<int64_t>("batch_axis", 1), call.attributes.get<int64_t>("time_axis", 0)}, x.rank());
  const size_t batch = axes[0], time = axes[1];
  const Ints lengths = call[1].ints();
  require(std::ssize(lengths) == x.dim(batch), "it has {} lengths for a batch of {}", lengths.size(), x.dim(batch));
  Tensor result = writable_copy(x, x.shape());
  for (int64_t i = 0; const int64_t length : lengths) {
    require(length >= 0 && length <= x.dim(time), "the length {} is out of range", length);
    Subarray from = Subarray::whole(x.shape()).narrow(batch, i++, 1), to = from;
    copy_region(x, from.narrow(time, length - 1, length, -1), result, to.narrow(time, 0, length));
  }
  return result;
}

}  // namespace

KernelTable rearrange_kernels() {
  return {
      {"Concat", 1, concatenate_channels_by_default},
      {"Concat", 4, concatenate},
      {"DepthToSpace", 1, depth_to_space},
      {"Expand", 8, expand},
      {"ReverseSequence", 10, reverse_sequence},
      {"SpaceToDepth", 1, space_to_depth},
      {"Split", 1, divide_axis},
      {"Tile", 1, tile},
      {"Transpose", 1, permute_axes},
      {"Trilu", 14, trilu},
  };
}

}  // namespace onnxfix
