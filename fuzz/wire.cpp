// Whatever the reader accepts, the writer can write, and that comes to rest.

#include <cstdlib>

#include "io/decode.h"
#include "io/encode.h"
#include "ir/walk.h"

using namespace onnxfix;

namespace {

std::string rewritten(std::string bytes) {
  const std::unique_ptr<Model> model = decode_model(Bytes(std::move(bytes)));
  for_each_literal(*model, [](const Literal& literal, const std::string&) {
    if (!literal.sparse && !literal.defect()) literal.load();
  });
  return encode_model(*model).flatten();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::string settled;
  try {
    // Twice, since an attribute that holds an empty list beside another value reads as that value once it is written.
    settled = rewritten(rewritten({data, size}));
  } catch (const FileError&) {
    return 0;
  }
  if (rewritten(settled).size() != settled.size()) std::abort();
  return 0;
}
