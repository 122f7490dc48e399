// Ops on sequences and optionals.

#include "base/budget.h"
#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/operands.h"

namespace onnxfix {
namespace {

const DatumList& items(const Call& call) { return call.datum(0).sequence().items; }

Outputs sequence_empty(const Call&) { return {Sequence{}}; }

Outputs sequence_construct(const Call& call) {
  Sequence sequence;
  for (const Tensor& item : tensors_from(call)) {
    require_same_type(call[0], item);
    sequence.items.emplace_back(item);
  }
  return {std::move(sequence)};
}

Outputs sequence_length(const Call& call) { return Tensor::scalar<int64_t>(std::ssize(items(call))); }

Outputs sequence_at(const Call& call) {
  return {items(call)[normalize_index(call[1].only_int(), std::ssize(items(call)))]};
}

/// With the items [first, last) replaced. At the end of the sequence, that takes constant time.
Outputs spliced(const DatumList& list, size_t first, size_t last, std::span<const Datum> replacement) {
  Sequence result{list};
  result.items.truncate(first);
  for (const Datum& item : replacement) result.items.emplace_back(item);
  for (const Datum& item : std::span(list).subspan(last)) result.items.emplace_back(item);
  return {std::move(result)};
}

Outputs sequence_insert(const Call& call) {
  const DatumList& list = items(call);
  const Tensor& item = call[1];
  if (!list.empty()) require_same_type(list.front().tensor(), item);
  const int64_t length = std::ssize(list), given = call.has(2) ? call[2].only_int() : length;
  const int64_t position = given == length ? length : normalize_index(given, length);
  return spliced(list, position, position, call.inputs.subspan(1, 1));
}

Outputs sequence_erase(const Call& call) {
  const int64_t position = normalize_index(call.has(1) ? call[1].only_int() : -1, std::ssize(items(call)));
  return spliced(items(call), position, position + 1, {});
}

Outputs split_to_sequence(const Call& call) {
  const Tensor& x = call[0];
  const int64_t axis = call.attributes.get<int64_t>("axis", 0);
  if (call.has(1) && call[1].rank() > 0)
    return {Sequence{std::vector<Datum>(std::from_range, split(x, axis, call[1].ints()))}};

  const int64_t length = x.dim(axis), piece = call.has(1) ? call[1].only_int() : 1;
  require(piece > 0, "a piece can't have {} elements", piece);
  // With a `split` of 1 the standard keeps the axis, but PyTorch's unbind counts on onnxruntime, which drops it.
  const bool keep_axis = piece > 1 || call.attributes.flag("keepdims", true);
  Sequence sequence;
  sequence.items.reserve(length / piece + 1);
  for (int64_t begin = 0; begin < length; begin += std::min(piece, length)) {
    check_deadline();
    const int64_t end = begin + std::min(piece, length - begin);
    sequence.items.emplace_back(keep_axis ? slice(x, axis, begin, end) : select(x, axis, begin));
  }
  return {std::move(sequence)};
}

Outputs concat_from_sequence(const Call& call) {
  std::vector<Tensor> parts;
  for (const Datum& item : items(call)) parts.push_back(item.tensor());
  const auto axis = call.attributes.get<int64_t>("axis");
  return call.attributes.flag("new_axis") ? stack(parts, axis) : concat(parts, axis);
}

Outputs make_optional(const Call& call) { return {call.has(0) ? call.datum(0) : Datum{}}; }

Outputs optional_has_element(const Call& call) { return Tensor::scalar(call.has(0)); }

Outputs optional_get_element(const Call& call) {
  require(call.has(0), "the optional is empty");
  return {call.datum(0)};
}

}  // namespace

KernelTable sequence_kernels() {
  return {
      {"ConcatFromSequence", 11, concat_from_sequence},
      {"Optional", 15, make_optional},
      {"OptionalGetElement", 15, optional_get_element},
      {"OptionalHasElement", 15, optional_has_element},
      {"SequenceAt", 11, sequence_at},
      {"SequenceConstruct", 11, sequence_construct},
      {"SequenceEmpty", 11, sequence_empty},
      {"SequenceErase", 11, sequence_erase},
      {"SequenceInsert", 11, sequence_insert},
      {"SequenceLength", 11, sequence_length},
      {"SplitToSequence", 11, split_to_sequence},
  };
}

}  // namespace onnxfix
