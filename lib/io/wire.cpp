#include "io/wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <cstring>
#include <limits>

namespace onnxfix::wire {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

/// Protobuf's own limit, so no other tool reads a deeper file. It also bounds our recursion.
constexpr int max_depth = 100;
/// A field takes two bytes in a file, and many more here.
constexpr size_t max_fields = size_t{1} << 25;

CodedInputStream open(std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) throw FileError("it is larger than protobuf's limit of 2 GiB");
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

size_t position(const CodedInputStream& stream) { return static_cast<size_t>(stream.CurrentPosition()); }

}  // namespace

FieldReader::FieldReader(std::string_view message, int depth) : rest_(message), depth_(depth) {
  if (depth > max_depth) throw FileError("it nests more than {} messages deep, which protobuf forbids", max_depth);
}

std::optional<Field> FieldReader::next() {
  if (rest_.empty()) return std::nullopt;
  CodedInputStream stream = open(rest_);
  const uint32_t tag = stream.ReadTag();
  Field field{.number = static_cast<int>(tag >> 3), .kind = static_cast<Kind>(tag & 7)};
  size_t content_start = position(stream);
  uint64_t length = field.kind == Kind::fixed64 ? 8 : field.kind == Kind::fixed32 ? 4 : 0;
  const bool has_varint = field.kind == Kind::varint || field.kind == Kind::delimited;
  if (field.number == 0 || (!has_varint && length == 0)) throw Malformed(&rest_.front());
  if (has_varint && !stream.ReadVarint64(&field.varint))
    throw Malformed(&rest_.front(), depth_ == 0 && rest_.size() < 10);
  if (field.kind == Kind::delimited) {
    length = field.varint;
    content_start = position(stream);
  }
  if (const size_t left = rest_.size() - position(stream); length > left)
    throw Malformed(&rest_.front(), depth_ == 0, length - left);
  if (++count_ > max_fields) throw FileError("a message in it has more than {} fields, which is the limit", max_fields);
  field.whole = rest_.substr(0, position(stream) + length);
  field.content = field.whole.substr(content_start);
  rest_.remove_prefix(field.whole.size());
  return field;
}

Message::Message(Bytes bytes, int depth) : bytes_(std::move(bytes)), depth_(depth) {
  constexpr size_t many_runs = 1 << 16;
  runs_.reserve(8);
  for (FieldReader reader(bytes_.view(), depth); const auto field = reader.next();) {
    if (!runs_.empty() && runs_.back().last.number == field->number && runs_.back().last.kind == field->kind) {
      Run& run = runs_.back();
      run = {*field, {run.whole.begin(), field->whole.end()}, run.count + 1};
      continue;
    }
    runs_.push_back({*field, field->whole});
    // If the rest is past the limit, that should show before it has taken gigabytes.
    for (FieldReader ahead = reader; runs_.size() == many_runs && ahead.next();) {
    }
  }
}

template <class Visit>
void Message::take(Run& run, Visit visit) {
  run.taken = true;
  if (run.count == 1) return visit(run.last);
  for (FieldReader reader(run.whole, depth_); const auto field = reader.next();) visit(*field);
}

template <class Visit>
void Message::take(int number, Kind kind, Visit visit) {
  for (Run& run : runs_) {
    if (run.last.number == number && run.last.kind == kind) take(run, visit);
  }
}

std::optional<int64_t> Message::integer(int number) {
  std::optional<int64_t> last;
  take(number, Kind::varint, [&](const Field& field) { last = static_cast<int64_t>(field.varint); });
  return last;
}

std::optional<float> Message::real(int number) {
  std::optional<float> last;
  take(number, Kind::fixed32, [&](const Field& field) { std::memcpy(&last.emplace(), field.content.data(), 4); });
  return last;
}

std::optional<Bytes> Message::bytes(int number) {
  std::optional<Bytes> last;
  take(number, Kind::delimited, [&](const Field& field) { last = bytes_.slice(field.content); });
  return last;
}

std::string Message::string(int number) {
  std::string_view last;
  take(number, Kind::delimited, [&](const Field& field) { last = field.content; });
  return std::string(last);
}

std::optional<Message> Message::message(int number) {
  // A message that occurs twice is merged, which is the same as joining its parts.
  return packed(number, Kind::delimited).transform([&](const Bytes& joined) { return Message(joined, depth_ + 1); });
}

std::optional<Bytes> Message::packed(int number, Kind element) {
  std::optional<std::string_view> first;
  std::optional<std::string> joined;
  const auto add = [&](const Field& field) {
    if (first && !joined) joined.emplace(*first);
    if (joined) *joined += field.content;
    if (!first) first = field.content;
  };
  for (Run& run : runs_) {
    if (run.last.number == number && (run.last.kind == element || run.last.kind == Kind::delimited)) take(run, add);
  }
  if (joined) return Bytes(*std::move(joined));
  return first.transform([&](std::string_view content) { return bytes_.slice(content); });
}

Ints Message::integers(int number) {
  Ints values;
  const Bytes all = packed(number, Kind::varint).value_or(Bytes{});
  for (CodedInputStream stream = open(all.view()); position(stream) < all.size();) {
    uint64_t value = 0;
    if (!stream.ReadVarint64(&value)) throw Malformed(bytes_.data());
    values.push_back(static_cast<int64_t>(value));
  }
  return values;
}

Floats Message::reals(int number) {
  const Bytes all = packed(number, Kind::fixed32).value_or(Bytes{});
  if (all.size() % sizeof(float) != 0) throw Malformed(bytes_.data());
  Floats values(all.size() / sizeof(float));
  all.view().copy(reinterpret_cast<char*>(values.data()), all.size());
  return values;
}

Strings Message::strings(int number) {
  Strings values;
  take(number, Kind::delimited, [&](const Field& field) { values.emplace_back(field.content); });
  return values;
}

void Message::for_each(int number, const std::function<void(Message&)>& visit) {
  take(number, Kind::delimited, [&](const Field& field) {
    Message inner(bytes_.slice(field.content), depth_ + 1);
    visit(inner);
  });
}

size_t Message::count(int number) const {
  size_t total = 0;
  for (const Run& run : runs_) total += run.last.number == number ? run.count : 0;
  return total;
}

Extra Message::rest() const {
  Extra extra;
  for (const Run& run : runs_) {
    if (!run.taken) extra += run.whole;
  }
  return extra;
}

void Builder::varint(uint64_t value) {
  std::array<uint8_t, 10> buffer{};
  text_.append(buffer.data(), CodedOutputStream::WriteVarint64ToArray(value, buffer.data()));
}

Builder& Builder::integer(int number, int64_t value) {
  tag(number, Kind::varint);
  varint(static_cast<uint64_t>(value));
  return *this;
}

Builder& Builder::real(int number, float value) {
  tag(number, Kind::fixed32);
  return raw({reinterpret_cast<const char*>(&value), sizeof value});
}

Builder& Builder::optional_string(int number, std::string_view value) {
  return value.empty() ? *this : string(number, value);
}

Builder& Builder::string(int number, std::string_view value) {
  tag(number, Kind::delimited);
  varint(value.size());
  return raw(value);
}

Builder& Builder::bytes(int number, const Bytes& value) {
  constexpr size_t cheaper_to_copy = 4096;
  if (value.size() <= cheaper_to_copy) return string(number, value.view());
  tag(number, Kind::delimited);
  varint(value.size());
  referred_.emplace_back(text_.size(), value);
  referred_size_ += value.size();
  return *this;
}

Builder& Builder::message(int number, const Builder& inner) {
  tag(number, Kind::delimited);
  varint(inner.size());
  for (const auto& [offset, bytes] : inner.referred_) referred_.emplace_back(text_.size() + offset, bytes);
  referred_size_ += inner.referred_size_;
  return raw(inner.text_);
}

Builder& Builder::raw(std::string_view fields) {
  text_ += fields;
  return *this;
}

std::vector<Bytes> Builder::pieces() const {
  const Bytes text(text_);
  std::vector<Bytes> pieces;
  size_t done = 0;
  for (const auto& [offset, bytes] : referred_) {
    pieces.push_back(text.slice(done, offset - done));
    pieces.push_back(bytes);
    done = offset;
  }
  pieces.push_back(text.slice(done, text.size() - done));
  return pieces;
}

std::string Builder::flatten() const {
  if (referred_.empty()) return text_;
  std::string all;
  all.reserve(size());
  for (const Bytes& piece : pieces()) all += piece.view();
  return all;
}

}  // namespace onnxfix::wire
