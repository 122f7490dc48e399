#include "io/not_a_model.h"

#include <re2/re2.h>

#include <array>

#include "base/text.h"

namespace onnxfix {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view meaning;
};

constexpr auto signatures = std::to_array<Signature>({
    {0, "PK\3\4", "a zip archive; unpack it first"},
    {0, "\x1F\x8B", "a gzip archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x80\x02", "a Python pickle, such as an old PyTorch checkpoint; export it to ONNX first"},
    {0, "\x80\x03", "a Python pickle; export it to ONNX first"},
    {0, "\x80\x04", "a Python pickle; export it to ONNX first"},
    {0, "\x80\x05", "a Python pickle; export it to ONNX first"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export it to ONNX first"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "GGUF", "a GGUF model"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX first"},
    {4, "ORTM", "in onnxruntime's own .ort format; use the .onnx file that it was made from"},
    {8, "{\"", "a safetensors file, which holds weights but no graph"},
    {0, "/annex/objects/", "a git-annex pointer; fetch the model with `git annex get`"},
    {0, "\0\0\0\0\0\0\0\0"sv, "filled with zeros, as an incomplete download is; fetch it again"},
});

bool is_text(std::string_view head) {
  return std::ranges::none_of(head, [](char c) { return c >= 0 && c < ' ' && c != '\n' && c != '\r' && c != '\t'; });
}

}  // namespace

std::string explain_not_a_model(std::string_view content, const wire::Malformed* failure) {
  const std::string_view head = content.substr(0, 1024);
  if (head.empty()) return "it is empty; the download or the export failed";
  if (head.contains("version https://git-lfs")) {
    static const RE2 size_line(R"(\nsize (\d+))");
    std::string size = "?";
    RE2::PartialMatch(head, size_line, &size);
    return fmt::format("it is a Git LFS pointer to {} bytes; fetch the model with `git lfs pull`", size);
  }
  if (head.starts_with("PK") && head.contains("data.pkl")) {
    return "it is a PyTorch checkpoint (a zip archive); export it with torch.onnx.export first";
  }
  for (const auto& [offset, magic, meaning] : signatures) {
    if (head.size() > offset && head.substr(offset).starts_with(magic)) return fmt::format("it is {}", meaning);
  }
  if (const std::string lower = lower_case(head); lower.contains("<html") || lower.contains("<!doctype html")) {
    return "it is an HTML page; download the file itself, not the page that shows it";
  }
  if (is_text(head)) return "it is text; a model as text must be named .onnxtxt, .textproto or .json";
  if (!failure) {
    const bool tensorflow = head.contains("Placeholder") || head.contains("tensorflow") || head.contains("dtype");
    return tensorflow ? "it looks like a TensorFlow graph; convert it with tf2onnx first"
                      : "it is a protobuf message without an ONNX graph: another format, or an incomplete file";
  }
  // Every ONNX writer starts with the IR version or the producer's name.
  if (head.front() != '\x08' && head.front() != '\x12') return "it is in no format that onnxfix knows";
  if (failure->missing_bytes > 0) {
    return fmt::format("it is truncated: it ends after {} bytes, and at least {} more should follow; fetch it again",
                       content.size(), failure->missing_bytes);
  }
  const bool within = failure->position >= content.begin() && failure->position < content.end();
  return fmt::format("it is damaged{}; fetch it again, in binary mode",
                     within ? fmt::format(" at byte {}", failure->position - content.begin()) : "");
}

}  // namespace onnxfix
