#pragma once

// What the user's edits of the interface make of each input and output. It is worked out from the options and the
// unedited model alone, so it owes nothing to the rules.

#include "io/test_data.h"
#include "rewrite/interface_edits.h"

namespace onnxfix {

/// One input or output of the edited model.
struct PortMap {
  /// The value of the unedited model that it stands for.
  const Value* original;
  /// What that model declares of it. Absent for a value at which the model is cut.
  std::optional<Type> declared;
  std::string name;
  std::optional<DataType> type;
  std::optional<Ints> permutation;

  /// Data of the original value, as the port takes or gives it.
  Datum at_port(const Datum& datum) const;
  /// The other way round, for an original value of that type.
  Datum at_original(const Datum& datum, DataType original_type) const;
  /// The same as `at_port`, for a type.
  Type port_type(const Type& original_type, const InterfaceEdits& edits) const;
  /// Which of these elements of the original value the port's type can't hold, if any.
  std::optional<std::string> loss(const Datum& datum) const;
};

struct PortMaps {
  PortMaps(const Model& unedited, const InterfaceEdits& pending);

  /// In order. A cut drops those that it doesn't name and no longer needs.
  std::vector<PortMap> inputs;
  std::vector<PortMap> outputs;
};

}  // namespace onnxfix
