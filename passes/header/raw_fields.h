#pragma once

#include <initializer_list>

#include "io/wire.h"

namespace onnxfix {

/// Removes fields from among those that onnxfix carries along unread.
inline void erase_fields(Extra& extra, std::initializer_list<int> numbers) {
  if (extra.empty()) return;
  wire::Message message{Bytes(extra)};
  for (const int number : numbers) {
    // Each takes the fields of one wire kind.
    message.strings(number);
    message.integer(number);
    message.real(number);
  }
  extra = message.rest();
}

}  // namespace onnxfix
