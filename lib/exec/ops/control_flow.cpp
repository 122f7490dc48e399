// Ops that run subgraphs.

#include "exec/kernel.h"

namespace onnxfix {
namespace {

Outputs if_then_else(const Call& call) {
  return call.run(*call.attributes.get<Graph*>(call[0].only_double() != 0 ? "then_branch" : "else_branch"), {});
}

}  // namespace

KernelTable control_flow_kernels() {
  return {
      {"If", 1, if_then_else},
  };
}

}  // namespace onnxfix
