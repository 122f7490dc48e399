#include "io/data_layout.h"

namespace onnxfix {
namespace {

Bytes raw_bytes(const Literal& literal) {
  if (literal.external) return literal.external->bytes.value();
  if (literal.payloads.front().encoding == Literal::Encoding::raw) return literal.payloads.front().bytes;
  return Literal::of(literal.load())->payloads.front().bytes;
}

}  // namespace

LiteralRef DataLayout::append(const Literal& literal, const std::string& location) {
  const Bytes bytes = raw_bytes(literal);
  // Runtimes map a large tensor instead of reading it if it starts on a page, which on Windows is 64 KiB.
  const size_t alignment = bytes.size() >= 1 << 20 ? 1 << 16 : 64;
  const size_t offset = (ends_[location] + alignment - 1) / alignment * alignment;
  ends_[location] = offset + bytes.size();
  auto moved = std::make_shared<Literal>(literal);
  moved->payloads.clear();
  moved->external = {
      {{"location", location}, {"offset", std::to_string(offset)}, {"length", std::to_string(bytes.size())}}, bytes};
  return moved;
}

}  // namespace onnxfix
