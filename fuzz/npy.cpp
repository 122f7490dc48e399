// Whatever the .npy reader accepts survives being written and read again.

#include "io/npy.h"

#include <cstdlib>

#include "base/budget.h"
#include "base/error.h"

using namespace onnxfix;

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const BudgetScope scope({.memory = 64 << 20, .threads = 1});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::optional<Tensor> tensor;
  try {
    tensor = decode_npy(Bytes(std::string(data, size)));
  } catch (const Error&) {
    return 0;
  }
  if (!is_float(tensor->type()) && !is_integer(tensor->type())) return 0;
  std::string written;
  for (const Bytes& piece : encode_npy(*tensor).value()) written += piece.view();
  if (decode_npy(Bytes(written)) != *tensor) std::abort();
  return 0;
}
