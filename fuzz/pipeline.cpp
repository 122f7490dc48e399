// The main job as a dry run, with every rule. It may refuse a model, but not crash or hang.

#include <sys/mman.h>

#include "base/descriptor.h"
#include "passes/rules.h"
#include "pipeline/repair.h"

using namespace onnxfix;

// See schema/guarded_schemas.h.
extern "C" const char* __lsan_default_suppressions() { return "leak:libonnx.so\nleak:libprotobuf.so"; }

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Descriptor file(::memfd_create("model", 0));
  if (::write(file.get(), data, size) < 0) return -1;
  Job job{.input = fmt::format("/proc/self/fd/{}", file.get()),
          .budget = {.seconds = 1, .memory = 64 << 20, .threads = 1}};
  // The size picks the options, so that every input stays a model that the program can be given.
  job.selection.unsafe = size % 2 == 1;
  if (size % 3 == 1) job.conversions.opset = 7 + size % 19;
  if (size % 7 == 1) job.conversions.precision = DataType::float16;
  job.partial = size % 5 == 1;
  repair(job, all_rules());
  return 0;
}
