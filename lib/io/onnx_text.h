#pragma once

// Prints models, or parts of them, in ONNX's text syntax.

#include <string>

#include "ir/model.h"

namespace onnxfix {

class TextPrinter {
 public:
  enum class Detail : uint8_t {
    /// For files: libonnx's parser reads it back, with every bit of every number.
    exact,
    /// For reports: each part is one line. A subgraph is only named. Long data is cut short and ends in a checksum, so
    /// that lines differ when the data does.
    brief,
  };

  constexpr explicit TextPrinter(Detail detail) : brief_(detail == Detail::brief) {}

  /// As it is if it is plain, and otherwise in quotes.
  std::string name(std::string_view text) const;
  std::string string(const std::string& text) const;
  /// "alpha = 0.5"
  std::string attribute(const Attribute& attribute) const;
  /// "y = Gemm <alpha = 0.5> (x, w)"
  std::string node(const Node& node) const;
  /// "float[batch,3] x"
  std::string declaration(std::string_view value_name, const Type& type) const;
  /// "float[2] bias = {1, 2}"
  std::string weight(const Value& weight) const;
  /// The syntax has no place for some things, such as a node's doc string. They are left out.
  std::string model(const Model& model) const;

 private:
  std::string type(const Type& type) const;
  std::string list(const Strings& items) const;
  std::string names(std::span<Value* const> values) const;
  std::string elements(const Literal& literal) const;
  std::string value(const AttributeValue& value) const;
  std::string graph(const Graph& graph) const;
  std::string inner_values(const Graph& graph) const;
  std::string body(const Graph& graph) const;
  std::string function(const Function& function) const;
  std::string opset_import(const Opsets& opsets) const;

  bool brief_;
};

inline constexpr TextPrinter exact_text(TextPrinter::Detail::exact);
inline constexpr TextPrinter brief_text(TextPrinter::Detail::brief);

}  // namespace onnxfix
