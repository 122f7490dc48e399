#pragma once

// What a change between two versions of an op is written with.
//
// Most changes need no code, since the schemas tell them (see restate.cpp): types come and go, a new attribute is
// dropped at its default, a changed default is spelled out, and an attribute becomes the input of the same name.
// The rest are pairs of functions. Each gets the node in the form that it leaves, and does what the schemas don't
// tell. It draws in a draft, so it may decline at any point, and the nodes that it adds are fitted to the opset too.

#include <functional>
#include <string_view>
#include <vector>

#include "legalize/sketch.h"

namespace onnxfix {

/// A node on its way from one opset to another.
struct Form {
  OpName op;
  std::vector<Value*> inputs;
  Attributes attributes;
  size_t output_count;

  struct Epilogue {
    size_t output;
    std::function<Value&(Value&)> draw;
  };
  /// What turns its outputs back into those of the original. The last comes first.
  std::vector<Epilogue> epilogues;

  Value* optional_input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  Value& input(size_t index) const {
    require(optional_input(index), "its input {} is missing", index);
    return *inputs[index];
  }
  void set_input(size_t index, Operand operand) {
    inputs.resize(std::max(inputs.size(), index + 1));
    inputs[index] = operand.value;
  }

  /// Reads an attribute and removes it.
  template <class T>
  T take(std::string_view name, std::type_identity_t<T> fallback) {
    T value = attributes.get<T>(name, std::move(fallback));
    attributes.erase(name);
    return value;
  }
  void set(std::string name, AttributeValue value) { attributes.set({std::move(name), std::move(value)}); }

  void then(size_t output, std::function<Value&(Value&)> draw) { epilogues.emplace_back(output, std::move(draw)); }
};

struct VersionChange {
  std::vector<std::string_view> ops;
  /// The opset that brought it.
  int64_t opset;
  /// Null where the schemas tell it all.
  void (*up)(Form&, Sketch&);
  void (*down)(Form&, Sketch&);
};

using VersionChanges = std::vector<VersionChange>;

VersionChanges legacy_changes();
VersionChanges indexing_changes();
VersionChanges math_changes();
VersionChanges layer_changes();
VersionChanges resize_changes();

/// Casts the inputs whose types `target` lacks to wider ones, and the results back. Declines if that isn't exact.
void widen_types(Form& form, const Schema& source, const Schema& target, Sketch& s);

}  // namespace onnxfix
