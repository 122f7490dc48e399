#pragma once

// A translation reads the node through Arguments, which notes what was read. An operand or an attribute that is left
// over would be ignored in silence, so it is a refusal: aten::round with `decimals = 2` is not Round.

#include <functional>
#include <set>
#include <span>

#include "legalize/lowering.h"
#include "legalize/sketch.h"

namespace onnxfix {

/// Reads a node's operands one after the other, and its attributes by name.
class Arguments {
 public:
  explicit Arguments(Sketch& s) : s_(s) {}

  Value& tensor() { return s_.input(next_++); }
  /// Null for None, which is an omitted input or an empty optional.
  Value* optional_tensor();
  Operands tensors(size_t count);

  template <class T>
  std::optional<T> attribute(std::string_view name) {
    read_.emplace(name);
    return s_.attributes.optional<T>(name);
  }

  // Each is the attribute of that name, or else the next operand, which must be a constant.
  std::optional<Ints> integers(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
  float real(std::string_view name, float fallback);
  std::string text(std::string_view name, const std::string& fallback);

  /// Declines if anything is unread, but for these attributes.
  void expect_end(std::span<const std::string_view> irrelevant);

 private:
  Sketch& s_;
  size_t next_ = 0;
  std::set<std::string> read_;
};

using Translation = std::function<Value&(Sketch&, Arguments&)>;

/// The drawing that translates a node and then checks that all of it was read. `irrelevant` are the attributes that
/// the framework puts on any op, and must outlive the drawing.
Drawing strictly(const Translation& translation, std::span<const std::string_view> irrelevant);

/// An op of ONNX that takes the same tensors.
Translation same_as(const char* op, size_t count);

/// Empty for an op that isn't in the table. Some of PyTorch's ops are the same as TensorFlow's.
Translation tensorflow_translation(std::string_view name);

}  // namespace onnxfix
