// Whatever the reader accepts, the writer can write, and that is stable from then on.

#include <cstdlib>

#include "io/decode.h"
#include "io/encode.h"
#include "ir/walk.h"

using namespace onnxfix;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::unique_ptr<Model> model;
  try {
    model = decode_model(Bytes(std::string(data, size)));
  } catch (const FileError&) {
    return 0;
  }
  for_each_literal(*model, [](const Literal& literal, const std::string&) {
    if (!literal.sparse && !literal.defect()) literal.load();
  });
  const std::string written = encode_model(*model).flatten();
  if (encode_model(*decode_model(Bytes(written))).flatten().size() != written.size()) std::abort();
  return 0;
}
