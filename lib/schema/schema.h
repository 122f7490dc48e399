#pragma once

// What an op is at an opset: from libonnx, and from our own table for what libonnx lacks.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/model.h"

namespace onnx {
class OpSchema;
}

namespace onnxfix {

/// A formal input or output.
struct Parameter {
  enum class Arity : uint8_t { single, optional, variadic };

  std::string name;
  /// Parameters with the same variable ("T") have the same type. It may also be a type: "tensor(int64)".
  std::string type_variable;
  Arity arity = Arity::single;
  /// Whether all the values of a variadic parameter have one type.
  bool homogeneous = true;
  /// As `constraint_name` spells them.
  Strings allowed_types;

  bool allows(const Type& type) const;
  bool allows(DataType element) const { return allows(Type::tensor(element)); }
};

struct AttributeSpec {
  std::string name;
  AttributeKind kind = AttributeKind::undefined;
  bool required = false;
  /// Empty if it has no default.
  AttributeValue fallback;
};

/// One version of one op.
struct Schema {
  OpName op;
  int64_t since = 1;
  /// From this version on, the op no longer exists.
  bool deprecated = false;
  /// False for what only our own table knows: removed ops, and onnxruntime's.
  bool standard = true;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  size_t min_inputs = 0;
  size_t max_inputs = 0;
  size_t min_outputs = 0;
  size_t max_outputs = 0;
  std::vector<AttributeSpec> attributes;
  const onnx::OpSchema* source = nullptr;

  /// The parameter that a node's input or output stands for. Null if the node has too many.
  const Parameter* input(size_t index) const;
  const Parameter* output(size_t index) const;
  const AttributeSpec* attribute(std::string_view name) const;

  /// Why the node's inputs, outputs or attributes don't have this form, if they don't. Types aren't looked at.
  std::optional<std::string> misfit(const Node& node) const;
};

/// Registers libonnx's schemas now. It takes some 6 ms, which the first question would otherwise wait for.
void load_schemas();

/// Every version of an op, oldest first. Empty if the op is unknown.
std::span<const Schema> schema_versions(const OpName& op);
/// The version in force at an opset, which may be deprecated. Null if the op is unknown or younger.
const Schema* find_schema(const OpName& op, int64_t opset);
/// At the opset that the node's model or function imports. Null also for a call of a local function.
const Schema* find_schema(const Node& node);

/// Those that have a known op.
Strings op_domains();

/// The names of all known ops of a domain.
Strings op_types(std::string_view domain);
/// Nothing for a domain that the standard doesn't define.
std::optional<int64_t> newest_opset(std::string_view domain = "");
int64_t newest_ir_version();

/// A type as the standard's constraints spell it: "tensor(float)", "seq(tensor(int64))".
std::string constraint_name(const Type& type);

/// The opset by which a node is run. A domain other than the default that the model forgot to import is read
/// at its newest version; nothing if the default domain is not imported.
std::optional<int64_t> execution_opset(const Node& node);

}  // namespace onnxfix
