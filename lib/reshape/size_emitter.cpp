#include "reshape/size_emitter.h"

#include <fmt/ranges.h>

#include "ir/cast.h"

namespace onnxfix {

void SizeEmitter::move_to(Node& node, size_t source_count) {
  source_count_ = source_count;
  emit_.emplace(&node == &node.graph().sink() ? rewriter.at_end(node.graph()) : rewriter.before(node));
}

Value& SizeEmitter::once(const std::string& key, const std::function<Value&()>& make) {
  for (auto [entry, end] = made_.equal_range(key); entry != end; ++entry) {
    const auto [graph, value] = entry->second;
    if (graph->encloses(emit().graph())) return *value;
  }
  Value& value = make();
  made_.emplace(key, std::pair(&emit().graph(), &value));
  return value;
}

Value& SizeEmitter::size(const Size& size) {
  if (const auto number = size.number()) return emit().ints({*number});
  return once("size " + format_as(size), [&] -> Value& {
    Value* read = read_from_source(size);
    return read ? *read : compute(size);
  });
}

Value& SizeEmitter::scalar(const Size& size) {
  return once("scalar " + format_as(size),
              [&] -> Value& { return emit()("Squeeze", {this->size(size)}, {{"axes", Ints{0}}}); });
}

Value& SizeEmitter::like(const Size& size, const Tensor& example) {
  if (const auto number = size.number())
    return emit().constant(cast(Tensor::of(example.shape(), Ints{*number}), example.type()));
  Value& shaped =
      example.rank() == 0 ? scalar(size) : emit()("Reshape", {this->size(size), emit().ints(example.shape())});
  return emit().cast(shaped, example.type());
}

Value* SizeEmitter::read_from_source(const Size& size) {
  for (const SizeSource& source : sources_.first(source_count_)) {
    if (source.size != size || !source.value->graph().encloses(emit().graph())) continue;
    Value& value = current(*source.value);
    Value& shape = once(fmt::format("shape {}", value.id()), [&] -> Value& { return emit()("Shape", {value}); });
    return &entry_of(shape, source.axis);
  }
  return nullptr;
}

Value& SizeEmitter::compute(const Size& size) {
  Value* sum = nullptr;
  for (const auto& [factors, coefficient] : size.terms()) {
    Value* term = coefficient == 1 && !factors.empty() ? nullptr : &emit().ints({coefficient});
    for (const Size::Factor& factor : factors) {
      const Size alone = Size::from_factor(factor);
      Value& value = alone == size ? compute(factor) : this->size(alone);
      term = term ? &emit()("Mul", {term, value}) : &value;
    }
    sum = sum ? &emit()("Add", {sum, term}) : term;
  }
  return *sum;
}

Value& SizeEmitter::compute(const Size::Factor& factor) {
  if (!factor.operands) throw InternalError("no value has the size {}", factor.name);
  Value& a = size(factor.operands->first);
  Value& b = size(factor.operands->second);
  if (factor.kind == Size::Factor::Kind::quotient) return emit()("Div", {a, b});
  // Min and Max take integers only from opset 12.
  const Operands both{emit().cast(a, DataType::float32), emit().cast(b, DataType::float32)};
  return emit().cast(emit()(factor.kind == Size::Factor::Kind::minimum ? "Min" : "Max", both), DataType::int64);
}

Value& SizeEmitter::entry_of(Value& list, size_t index) {
  return emit()("Gather", {list, emit().ints({static_cast<int64_t>(index)})});
}

Value& SizeEmitter::list(const Sizes& sizes) {
  return once(fmt::format("list {}", fmt::join(sizes, ", ")), [&] -> Value& {
    std::vector<std::variant<int64_t, Value*>> entries;
    for (const Size& one : sizes) {
      if (const auto number = one.number()) {
        entries.emplace_back(*number);
      } else {
        entries.emplace_back(&size(one));
      }
    }
    return concatenated(entries);
  });
}

Value& SizeEmitter::edited_list(Value& old, const std::vector<std::optional<int64_t>>& baked,
                                const std::map<size_t, Size>& changes) {
  std::vector<std::variant<int64_t, Value*>> entries;
  for (size_t i = 0; i < baked.size(); ++i) {
    const std::optional<int64_t> number = changes.contains(i) ? changes.at(i).number() : baked[i];
    if (number) {
      entries.emplace_back(*number);
    } else {
      entries.emplace_back(changes.contains(i) ? &size(changes.at(i))
                                               : &emit().cast(entry_of(old, i), DataType::int64));
    }
  }
  return emit().cast(concatenated(entries), rewriter.analysis.element(old));
}

/// Numbers that stand next to each other share a constant.
Value& SizeEmitter::concatenated(const std::vector<std::variant<int64_t, Value*>>& entries) {
  Operands parts;
  Ints numbers;
  for (const auto& entry : entries) {
    if (const int64_t* number = std::get_if<int64_t>(&entry)) {
      numbers.push_back(*number);
      continue;
    }
    if (!numbers.empty()) parts.emplace_back(emit().ints(std::exchange(numbers, {})));
    parts.emplace_back(std::get<Value*>(entry));
  }
  if (!numbers.empty() || parts.empty()) parts.emplace_back(emit().ints(numbers));
  if (parts.size() == 1) return *parts.front().value;
  return emit()("Concat", parts, {{"axis", int64_t{0}}});
}

}  // namespace onnxfix
