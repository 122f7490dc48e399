#pragma once

#include <string>

namespace onnxfix {

/// The table of options as the module python/onnxfix/_options.py. A test keeps that file current.
std::string python_options_module();

}  // namespace onnxfix
