#pragma once

// Protobuf's wire format, one message at a time. Going between it and the IR directly is what lets weights
// stay where they lie in the file, and unknown fields pass through untouched.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "ir/type.h"

namespace onnxfix::wire {

enum class Kind : uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

/// The bytes are not a protobuf message.
struct Malformed : FileError {
  Malformed(const char* position, bool cut_off = false, size_t missing_bytes = 1)
      : FileError("malformed protobuf"), position(position), missing_bytes(cut_off ? missing_bytes : 0) {}

  /// Where the bad field starts.
  const char* position;
  /// By how much it runs past the end of the file; 0 if it is bad in another way.
  size_t missing_bytes;
};

/// One field as it lies in a message.
struct Field {
  int number;
  Kind kind;
  uint64_t varint;
  std::string_view content;
  /// With its tag.
  std::string_view whole;
};

/// Goes through the fields of a message, and keeps none of them.
class FieldReader {
 public:
  /// Throws FileError past the limits on size and nesting.
  FieldReader(std::string_view message, int depth);

  /// Nothing at the end. Throws Malformed, or FileError past the limit on their number.
  std::optional<Field> next();

 private:
  std::string_view rest_;
  int depth_;
  size_t count_ = 0;
};

/// The fields of one message. Each accessor takes the fields of one number, and `rest` gives what is left.
class Message {
 public:
  /// Throws Malformed, or FileError past the nesting limit.
  explicit Message(Bytes bytes, int depth = 0);

  std::optional<int64_t> integer(int number);
  std::optional<float> real(int number);
  std::optional<Bytes> bytes(int number);
  std::string string(int number);
  std::optional<Message> message(int number);

  Ints integers(int number);
  Floats reals(int number);
  Strings strings(int number);
  /// The elements of a repeated number field in packed form, without a copy if they are stored that way.
  std::optional<Bytes> packed(int number, Kind element);
  void for_each(int number, const std::function<void(Message&)>& visit);

  size_t count(int number) const;
  bool has(int number) const { return count(number) > 0; }
  Extra rest() const;

 private:
  /// Neighbouring fields of one number and kind. A list of millions thus takes no memory until it is read.
  struct Run {
    Field last;
    std::string_view whole;
    uint32_t count = 1;
    bool taken = false;
  };

  template <class Visit>
  void take(int number, Kind kind, Visit visit);
  template <class Visit>
  void take(Run& run, Visit visit);

  Bytes bytes_;
  int depth_;
  std::vector<Run> runs_;
};

/// Builds a message. Large payloads are referred to, not copied.
class Builder {
 public:
  Builder& integer(int number, int64_t value);
  Builder& real(int number, float value);
  /// Left out if it is empty.
  Builder& optional_string(int number, std::string_view value);
  Builder& string(int number, std::string_view value);
  Builder& bytes(int number, const Bytes& value);
  Builder& message(int number, const Builder& inner);
  /// Fields that are in wire format already.
  Builder& raw(std::string_view fields);

  size_t size() const { return text_.size() + referred_size_; }
  /// The message, as pieces to be written one after the other.
  std::vector<Bytes> pieces() const;
  std::string flatten() const;

 private:
  void varint(uint64_t value);
  void tag(int number, Kind kind) { varint(static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(kind)); }

  std::string text_;
  /// Each belongs at an offset in `text_`.
  std::vector<std::pair<size_t, Bytes>> referred_;
  size_t referred_size_ = 0;
};

}  // namespace onnxfix::wire
