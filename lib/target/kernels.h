#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "target/target.h"

namespace onnxfix {

/// The element type that a node gives one of its op's type variables.
struct Binding {
  std::string_view variable;
  DataType element;

  bool operator==(const Binding&) const = default;
};

/// One kernel of an op: "13-20 T=float,double T1!=string".
struct KernelSignature {
  struct Constraint {
    std::string variable;
    /// Bit N stands for the element type numbered N.
    uint64_t elements = 0;
  };

  OpsetRange opsets;
  /// A variable that isn't listed may be anything.
  std::vector<Constraint> constraints;

  /// Throws UsageError. Unless `checked`, types that onnxfix doesn't know are passed over.
  static KernelSignature parse(std::string_view text, bool checked);
  bool takes(int64_t opset, std::span<const Binding> bindings) const;
};

/// All that a runtime can run.
class Kernels {
 public:
  /// Replaces what was known of the op ("Relu", "com.microsoft.Gelu").
  void set(std::string op, std::vector<KernelSignature> signatures);

  /// Whether it has any op of the domain. The others can only come from the user's own library.
  bool knows_domain(std::string_view domain) const;
  bool has(std::string_view op, int64_t opset, std::span<const Binding> bindings = {}) const;

 private:
  std::map<std::string, std::vector<KernelSignature>, std::less<>> by_op_;
};

/// Throws UsageError, with the nearest name.
DataType element_type_named(std::string_view name);
Strings element_type_names();

}  // namespace onnxfix
