#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace onnxfix {

/// The base of all that can go wrong with a model, a file or an option. The message is for the user, and names the
/// cause.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The options make no sense. Exit 2.
struct UsageError : Error {
  using Error::Error;
};

/// A file can't be read or written, or is not what it should be. Exit 2.
struct FileError : Error {
  using Error::Error;
};

/// The model, or the data given to it, breaks the standard.
struct Invalid : Error {
  using Error::Error;
};

/// The model may well be valid, but onnxfix can't do this with it.
struct Unsupported : Error {
  using Error::Error;
};

/// The job needs more time, memory or depth than it is allowed.
struct LimitExceeded : Error {
  using Error::Error;
};

/// A bug in onnxfix, and no fault of the model. It is no Error, so that code which copes with a bad model lets it pass.
/// Exit 2.
class InternalError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InternalError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format("internal error: {}; this is a bug in onnxfix, so please report it",
                                       fmt::format(format, std::forward<Args>(args)...))) {}
};

/// Throws Invalid unless the condition holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) [[unlikely]] {
    throw Invalid(format, std::forward<Args>(args)...);
  }
}

}  // namespace onnxfix
