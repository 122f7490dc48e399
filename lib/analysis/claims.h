#pragma once

// What a file declares about its values, to be held against what inference finds.

#include "ir/model.h"

namespace onnxfix {

/// One declared type: of an input, of an output, or in value_info.
struct Claim {
  enum class Role : uint8_t {
    /// A required input of the model, or one that has a default. All inference starts from these.
    model_input,
    model_output,
    inner,
  };

  Type& declared;
  const Value& value;
  Role role;
};

/// In every graph, but for annotations whose name no value has.
std::vector<Claim> claims_of(const Model& model);

/// Whether no value can be of both types. What either leaves open, or gives as a negative size, contradicts nothing.
bool contradicts(const Type& declared, const Type& known);

/// An input or output of the model needs an element type, and if it is a tensor a rank.
inline bool suffices_for_interface(const Type& type) { return type.is_complete() && (type.dims || type.inner); }

/// The counter or the condition that the body of a Loop takes. onnxruntime can't run a body that omits their shapes.
bool is_loop_control(const Value& value);

/// The known type, with the declaration's denotations, and with its dim names where they can still be true.
Type corrected(const Type& declared, const Type& known);

/// What inference says of an axis of a value that is declared with this rank.
Dim known_dim(const Type& known, size_t axis, size_t rank);

}  // namespace onnxfix
