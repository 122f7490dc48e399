#pragma once

#include <string>

#include "base/bytes.h"

namespace onnxfix {

/// In lower-case hexadecimal, as the `checksum` entry of external data has it.
std::string sha1_text(const Bytes& bytes);

}  // namespace onnxfix
