#include "io/npy.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <zip.h>

#include <cstring>

#include <deque>
#include <fstream>
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

using enum DataType;

constexpr std::string_view magic = "\x93NUMPY";

constexpr std::pair<std::string_view, DataType> type_codes[] = {
    {"b1", boolean}, {"i1", int8},    {"i2", int16},     {"i4", int32},      {"i8", int64},
    {"u1", uint8},   {"u2", uint16},  {"u4", uint32},    {"u8", uint64},     {"f2", float16},
    {"f4", float32}, {"f8", float64}, {"c8", complex64}, {"c16", complex128}};

/// What the Python dict at the start of the file says.
struct Header {
  bool big_endian = false;
  char kind = 0;
  /// In bytes, or in characters for the kind 'U'.
  uint32_t width = 0;
  bool fortran_order = false;
  Shape shape;

  size_t item_size() const { return size_t{width} * (kind == 'U' ? 4 : 1); }
  /// The size of the numbers that byte order applies to.
  size_t word_size() const { return kind == 'U' ? 4 : kind == 'S' ? 1 : kind == 'c' ? width / 2 : width; }
};

Header parse_header(std::string_view text) {
  const auto matches = [&](const char* pattern, auto*... parts) {
    return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1), parts...);
  };
  if (matches(R"('descr'\s*:\s*'.?O)")) {
    throw FileError("it holds pickled Python objects; save strings with dtype=str, and each array on its own");
  }
  Header header{.fortran_order = matches(R"('fortran_order'\s*:\s*True)")};
  std::string order;
  std::string dims;
  if (!matches(R"('descr'\s*:\s*'([<>|=]?)([a-zA-Z])(\d+)')", &order, &header.kind, &header.width)) {
    throw FileError("its elements are neither numbers nor strings");
  }
  header.big_endian = order == ">";
  if (!matches(R"('shape'\s*:\s*\(([\d\sL,]*)\))", &dims)) throw FileError("its header has no shape");
  const RE2 next_dim(R"((\d+))");
  std::string_view rest = dims;
  for (std::string digits; RE2::FindAndConsume(&rest, next_dim, &digits);) {
    header.shape.push_back(Tensor::list(Strings{digits}).only_int());
  }
  return header;
}

DataType element_type(const Header& header) {
  if (header.kind == 'U' || header.kind == 'S') return string;
  const std::string code = fmt::format("{}{}", header.kind, header.width);
  const auto* found = std::ranges::find(type_codes, code, &std::pair<std::string_view, DataType>::first);
  if (found == std::end(type_codes)) throw FileError("ONNX has no element type like NumPy's '{}'", code);
  return found->second;
}

Bytes swap_bytes(const Bytes& data, size_t word_size) {
  std::string swapped(data.view());
  for (size_t at = 0; at < swapped.size(); at += word_size) std::ranges::reverse(std::span(&swapped[at], word_size));
  return Bytes(std::move(swapped));
}

Tensor decode_strings(const Header& header, std::string_view data) {
  Tensor strings(string, header.shape);
  for (std::string& text : strings.mutable_values<std::string>()) {
    const std::string_view item = data.substr(0, header.item_size());
    data.remove_prefix(item.size());
    std::u32string characters(header.kind == 'U' ? header.width : 0, 0);
    item.copy(reinterpret_cast<char*>(characters.data()), characters.size() * sizeof(char32_t));
    text = header.kind == 'U' ? to_utf8(characters) : std::string(item);
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return strings;
}

/// `stored` has the right shape, but its first axis runs fastest.
Tensor to_row_major(const Tensor& stored) {
  Tensor result = Tensor::uninitialized(stored.type(), stored.shape());
  dispatch_cell(stored.type(), [&]<class Cell> {
    const std::span<Cell> cells = result.mutable_cells<Cell>();
    for (int64_t source = 0; const Cell& cell : stored.cells<Cell>()) {
      int64_t target = 0;
      for (int64_t rest = source++; const int64_t dim : stored.shape()) {
        target = target * dim + rest % dim;
        rest /= dim;
      }
      cells[static_cast<size_t>(target)] = cell;
    }
  });
  return result;
}

Bytes encode_header(std::string_view description, const Shape& shape) {
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", description,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr size_t alignment = 64;
  const size_t start = magic.size() + 2 + sizeof(uint16_t);
  dict.append(alignment - 1 - (start + dict.size()) % alignment, ' ').push_back('\n');
  const auto length = static_cast<uint16_t>(dict.size());
  std::string header(magic);
  header.append({1, 0}).append(reinterpret_cast<const char*>(&length), sizeof length);
  return Bytes(header + dict);
}

std::optional<std::vector<Bytes>> encode_strings(const Tensor& tensor) {
  std::vector<std::u32string> texts;
  size_t width = 1;
  for (const std::string& text : tensor.values<std::string>()) {
    const auto characters = from_utf8(text);
    if (!characters || text.ends_with('\0')) return std::nullopt;
    width = std::max(width, texts.emplace_back(*characters).size());
  }
  Tensor padded(uint32, {tensor.size(), static_cast<int64_t>(width)});
  for (size_t i = 0; i < texts.size(); ++i) std::ranges::copy(texts[i], &padded.mutable_values<uint32_t>()[i * width]);
  return {{encode_header(fmt::format("<U{}", width), tensor.shape()), padded.bytes()}};
}

/// The size is the archive's claim, so it counts against the memory budget before anything is inflated.
Bytes extract(zip_t* archive, const zip_stat_t& entry) {
  Tensor buffer = Tensor::uninitialized(uint8, {static_cast<int64_t>(entry.size)});
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (!file) throw FileError("{}", zip_strerror(archive));
  // Only a read past the end makes libzip compare the checksum.
  if (char beyond = 0; zip_fread(file.get(), buffer.mutable_values<uint8_t>().data(), entry.size) != buffer.size() ||
                       zip_fread(file.get(), &beyond, 1) != 0) {
    throw FileError("it is damaged");
  }
  return buffer.bytes();
}

}  // namespace

Tensor decode_npy(const Bytes& file) {
  const std::string_view content = file.view();
  if (!content.starts_with(magic) || content.size() < 12) throw FileError("it is not a .npy file");
  const int version = static_cast<unsigned char>(content[magic.size()]);
  if (version < 1 || version > 3) throw FileError("version {} of the .npy format is unknown", version);
  const size_t length_size = version == 1 ? 2 : 4;
  const size_t header_start = magic.size() + 2 + length_size;
  size_t header_size = 0;
  std::memcpy(&header_size, &content[magic.size() + 2], length_size);
  if (header_size > content.size() - header_start) throw FileError("it ends within its header");

  const Header header = parse_header(content.substr(header_start, header_size));
  const DataType type = element_type(header);
  Bytes data = file.slice(content.substr(header_start + header_size));
  size_t size = 0;
  if (__builtin_mul_overflow(element_count(header.shape), header.item_size(), &size) || size != data.size()) {
    throw FileError("its {} bytes of data don't make a {}{}", data.size(), type, to_string(header.shape));
  }
  if (header.big_endian) data = swap_bytes(data, header.word_size());
  const Tensor stored = type == string ? decode_strings(header, data.view())
                                       : cast(Tensor::view(type == boolean ? uint8 : type, header.shape, data), type);
  return header.fortran_order ? to_row_major(stored) : stored;
}

std::optional<std::vector<Bytes>> encode_npy(const Tensor& tensor) {
  constexpr int64_t highest_rank = 64;
  if (tensor.rank() > highest_rank) return std::nullopt;
  if (tensor.type() == string) return encode_strings(tensor);
  const auto* found = std::ranges::find(type_codes, tensor.type(), &std::pair<std::string_view, DataType>::second);
  if (found == std::end(type_codes)) return std::nullopt;
  return {{encode_header(fmt::format("<{}", found->first), tensor.shape()), tensor.bytes()}};
}

void write_npz(const std::string& path, const std::vector<std::pair<std::string, Tensor>>& arrays) {
  if (arrays.empty()) {
    // libzip writes no file for an empty archive, which is just the record that ends one.
    std::ofstream(path, std::ios::binary) << "PK\5\6" << std::string(18, '\0');
    return;
  }
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                         zip_discard);
  if (!archive) throw FileError("can't write {}", path);
  // The archive reads them only when it is closed.
  std::deque<std::string> files;
  for (const auto& [name, tensor] : arrays) {
    const std::optional<std::vector<Bytes>> pieces = encode_npy(tensor);
    if (!pieces) throw Unsupported("NumPy has no array for '{}', which is {}", name, tensor);
    std::string& file = files.emplace_back();
    for (const Bytes& piece : *pieces) file += piece.view();
    zip_source_t* source = zip_source_buffer(archive.get(), file.data(), file.size(), 0);
    const zip_int64_t index = zip_file_add(archive.get(), (name + ".npy").c_str(), source, ZIP_FL_ENC_GUESS);
    if (index < 0) {
      zip_source_free(source);
      throw Unsupported("'{}' can't be the name of an array: {}", name, zip_strerror(archive.get()));
    }
    zip_set_file_compression(archive.get(), static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
  }
  if (zip_close(archive.get()) != 0) throw FileError("can't write {}: {}", path, zip_strerror(archive.get()));
  std::ignore = archive.release();  // Closing has freed it.
}

std::map<std::string, Tensor> decode_npz(const Bytes& file) {
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> source(
      zip_source_buffer_create(file.data(), file.size(), 0, nullptr), zip_source_free);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(source.get(), ZIP_RDONLY, nullptr),
                                                               zip_discard);
  if (!archive) throw FileError("it is not an .npz file");
  zip_source_keep(source.get());  // The archive now frees it too.
  std::map<std::string, Tensor> arrays;
  zip_stat_t entry;
  for (zip_uint64_t i = 0; zip_stat_index(archive.get(), i, 0, &entry) == 0; ++i) {
    const std::string_view name = entry.name;
    if (!lower_case(name).ends_with(".npy") || name.starts_with("__MACOSX/") || name.starts_with("._")) continue;
    try {
      arrays.insert_or_assign(std::string(name.substr(0, name.size() - 4)), decode_npy(extract(archive.get(), entry)));
    } catch (const FileError& error) {
      throw FileError("{}: {}", name, error.what());
    }
  }
  return arrays;
}

}  // namespace onnxfix
