#include "io/data_layout.h"

#include "ir/walk.h"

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

DataFileContents data_file_contents(const Model& model) {
  DataFileContents contents;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (!literal.external || !literal.external->bytes) return;
    const Literal::External& place = *literal.external;
    contents[place.location()].emplace(place.find("offset").value_or("0"), place.bytes->data());
  });
  return contents;
}

void pack_changed_data_files(Model& model, const DataFileContents& before) {
  DataFileContents changed = data_file_contents(model);
  std::erase_if(changed,
                [&](const auto& file) { return before.contains(file.first) && before.at(file.first) == file.second; });
  if (changed.empty()) return;
  DataLayout layout;
  rewrite_literals(model, [&](const Literal& literal, const std::string&) -> LiteralRef {
    const bool moves = literal.external && literal.external->bytes && changed.contains(literal.external->location());
    return moves ? layout.append(literal, literal.external->location()) : nullptr;
  });
}

}  // namespace onnxfix
