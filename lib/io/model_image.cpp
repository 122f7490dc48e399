#include "io/model_image.h"

#include <filesystem>
#include <limits>

#include "base/text.h"
#include "io/decode.h"
#include "io/encode.h"
#include "io/external_data.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

FileImage encode(const Model& model, Format format) {
  const wire::Builder encoded = encode_model(model);
  if (encoded.size() > std::numeric_limits<int>::max()) {
    throw FileError("the model would take {}, and protobuf allows 2 GiB; use --external-data",
                    format_size(encoded.size()));
  }
  if (format == Format::binary) return FileImage(encoded.pieces());
  return FileImage({Bytes(binary_to_text(encoded.flatten(), format))});
}

/// Tensors by their offset.
using Layout = std::multimap<size_t, Bytes>;

/// The source's file at that location, if all these tensors still lie in it where they did.
std::optional<Bytes> untouched_file(DataFolder& folder, const std::string& location, const Layout& layout) {
  try {
    const Bytes& file = folder.file(location);
    const auto lies_in_it = [&](const auto& entry) {
      return entry.first <= file.size() && file.slice(entry.first, entry.second.size()) == entry.second;
    };
    return std::ranges::all_of(layout, lies_in_it) ? std::optional(file) : std::nullopt;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

FileImage compose(const Layout& layout) {
  FileImage image;
  for (const auto& [offset, bytes] : layout) {
    if (image.at(offset, bytes.size()) == bytes) continue;
    require(offset >= image.size(), "two tensors overlap at offset {} of their data file", offset);
    image.append(Bytes(std::string(offset - image.size(), 0)));
    image.append(bytes);
  }
  return image;
}

}  // namespace

ModelImage::ModelImage(const Model& model, Format format, const ModelFile* unchanged)
    : format(format),
      model_file(unchanged && unchanged->format() == format ? FileImage({unchanged->content()})
                                                            : encode(model, format)) {
  std::map<std::string, Layout> layouts;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (!literal.external || !literal.external->bytes) return;
    ++external_tensors;
    layouts[literal.external->location()].emplace(external_range(*literal.external, literal).offset,
                                                  *literal.external->bytes);
  });
  if (layouts.empty()) return;
  std::optional<DataFolder> folder;
  if (!model.path.empty()) folder.emplace(model.path);
  for (const auto& [location, layout] : layouts) {
    if (const auto whole = folder ? untouched_file(*folder, location, layout) : std::nullopt) {
      data_files[location] = {FileImage({*whole}), std::filesystem::absolute(model.path).parent_path() / location};
    } else {
      data_files[location] = {compose(layout)};
    }
  }
}

std::unique_ptr<Model> ModelImage::read_back() const {
  // The encoder's pieces alternate between its own text and a large payload, which the decoder only points at.
  const Bytes outline = model_file.outline([](size_t index) { return index % 2 == 1; });
  auto model = decode_model(format == Format::binary ? outline : Bytes(text_to_binary(outline.view(), format)));
  const auto found = [](const std::optional<Bytes>& bytes) {
    require(bytes.has_value(), "a tensor that was written reads back from the wrong place");
    return *bytes;
  };
  rewrite_literals(*model, [&](const Literal& literal, const std::string&) {
    auto filled = std::make_shared<Literal>(literal);
    for (Literal::Payload& payload : filled->payloads) {
      const auto offset =
          reinterpret_cast<uintptr_t>(payload.bytes.data()) - reinterpret_cast<uintptr_t>(outline.data());
      if (offset < outline.size()) payload.bytes = found(model_file.at(offset, payload.bytes.size()));
    }
    if (const auto file = literal.external ? data_files.find(literal.external->location()) : data_files.end();
        file != data_files.end()) {
      const auto [offset, length] = external_range(*literal.external, literal);
      filled->external->bytes = file->second.content.at(offset, length);
    }
    return filled;
  });
  return model;
}

FileImage ModelImage::relocated(const std::map<std::string, std::string>& locations) const {
  if (locations.empty()) return model_file;
  const auto model = read_back();
  rewrite_literals(*model, [&](const Literal& literal, const std::string&) -> LiteralRef {
    if (!literal.external || !locations.contains(literal.external->location())) return nullptr;
    auto moved = std::make_shared<Literal>(literal);
    moved->external->set("location", locations.at(literal.external->location()));
    return moved;
  });
  return encode(*model, format);
}

}  // namespace onnxfix
