#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace onnxfix {

/// "98 MiB"
std::string format_size(size_t bytes);

/// "1 node", "1,204 nodes". The plural defaults to the noun with an s.
std::string counted(size_t count, std::string_view noun, std::string_view plural = {});

/// "'a', 'b', 'c' and 5 more"
std::string quoted_list(std::span<const std::string> names, size_t most = 5);

/// The text with control characters and invalid UTF-8 spelled as escapes, so that it can't steer a terminal.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);

/// Whether the text contains any of the words.
bool mentions(std::string_view text, std::initializer_list<std::string_view> words);

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

/// "; did you mean 'x'?", or nothing if no candidate is near.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

/// Replaces each occurrence of a first string by its second, in one pass.
std::string substitute(std::string_view text,
                       std::initializer_list<std::pair<std::string_view, std::string_view>> replacements);

}  // namespace onnxfix
