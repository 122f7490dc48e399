#pragma once

#include <string>
#include <string_view>

#include "io/wire.h"

namespace onnxfix {

/// Says what a file is instead of a model, and what to do about it. `failure` is null if it is a well-formed
/// protobuf message of some other kind. It quotes nothing, since the file may be private.
std::string explain_not_a_model(std::string_view content, const wire::Malformed* failure);

}  // namespace onnxfix
