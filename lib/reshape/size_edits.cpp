#include "reshape/size_edits.h"

#include <numeric>

namespace onnxfix {
namespace {

Value& emit_slice(Emitter& emit, Value& value, size_t axis, size_t begin, size_t end) {
  const auto list = [](size_t number) { return Ints{static_cast<int64_t>(number)}; };
  return emit("Slice", {value}, {{"starts", list(begin)}, {"ends", list(end)}, {"axes", list(axis)}});
}

std::optional<Ints> stored_ints(const Value& value, Analysis& analysis) {
  // What analysis folds from a shape is about to vary.
  return !value.producer() || value.producer()->is("Constant") ? analysis.ints(&value) : std::nullopt;
}

/// The list with another entry at one position.
Value& splice(Emitter& emit, Value& list, const SizeEdit& edit, Value& entry) {
  const auto stored = stored_ints(list, emit.analysis());
  const auto part = [&](size_t begin, size_t end) -> Value& {
    return stored ? emit.ints(Ints(std::from_range, std::span(*stored).subspan(begin, end - begin)))
                  : emit_slice(emit, list, 0, begin, end);
  };
  Operands parts;
  if (edit.position > 0) parts.emplace_back(part(0, edit.position));
  parts.emplace_back(entry);
  if (edit.position + 1 < edit.length) parts.emplace_back(part(edit.position + 1, edit.length));
  if (parts.size() == 1) return entry;
  return emit("Concat", parts, {{"axis", int64_t{0}}});
}

}  // namespace

void apply_edit(const SizeEdit& edit, const InputAxis& axis, int64_t size, Rewriter& rewriter) {
  Node& node = *edit.use.node;
  Value& operand = *node.input(edit.use.index);
  Emitter emit = rewriter.before(node);
  const auto divided = [&](Value& value, int64_t divisor) -> Value& {
    return divisor == 1 ? value : emit("Div", {value, emit.ints({divisor})});
  };
  const auto new_size = [&] -> Value& {
    return emit_slice(emit, emit("Shape", {axis.input}), 0, axis.axis, axis.axis + 1);
  };
  const auto in_proportion = [&](int64_t old) -> Value& {
    const int64_t common = std::gcd(old, size);
    return divided(old == common ? new_size() : emit("Mul", {new_size(), emit.ints({old / common})}), size / common);
  };

  Value* result = nullptr;
  if (edit.kind == SizeEdit::Kind::expand) {
    Value& one = edit.number == 1 ? operand : emit_slice(emit, operand, edit.position, 0, 1);
    result = &emit("Expand", {one, splice(emit, emit.ints(Ints(edit.length, 1)), edit, in_proportion(edit.number))});
  } else if (auto stored = stored_ints(operand, rewriter.analysis); stored && edit.kind == SizeEdit::Kind::set_entry) {
    (*stored)[edit.position] = edit.number;
    result = &emit.ints(*stored);
  } else if (edit.kind == SizeEdit::Kind::set_entry) {
    result = &splice(emit, operand, edit, emit.ints({edit.number}));
  } else if (stored) {
    result = &splice(emit, operand, edit, in_proportion((*stored)[edit.position]));
  } else {
    Value& old = emit_slice(emit, operand, 0, edit.position, edit.position + 1);
    result = &splice(emit, operand, edit, divided(emit("Mul", {old, new_size()}), size));
  }
  node.set_input(edit.use.index, result);
}

}  // namespace onnxfix
