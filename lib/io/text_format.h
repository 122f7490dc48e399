#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace onnxfix {

enum class Format : uint8_t { binary, onnx_text, textproto, json };

/// By extension, as the onnx package chooses.
Format format_of(const std::string& path);

/// The format of a text that begins as a model does, with a field such as `ir_version`. Nothing for any other text.
std::optional<Format> announced_format(std::string_view text);

/// A model in one of the text formats, as a binary ModelProto. Throws FileError with the line at fault.
std::string text_to_binary(std::string_view text, Format format);

/// The reverse. Throws FileError if the format can't hold all that the model has.
std::string binary_to_text(std::string_view binary, Format format);

}  // namespace onnxfix
