#include "base/message.h"

#include <cstdio>

#include "base/text.h"

namespace onnxfix {

void print_message(std::string_view text) { std::fputs((printable(text) + "\n").c_str(), stderr); }

}  // namespace onnxfix
