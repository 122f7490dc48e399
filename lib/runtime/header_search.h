#pragma once

// A runtime may reject a file for its header, whatever the nodes. That is found out with a model of one Add.

#include "runtime/examiner.h"

namespace onnxfix {

/// What has to change in a model's header.
struct HeaderCure {
  bool drops_unused_imports = false;
  bool embeds_data = false;
  std::optional<int64_t> opset;
  std::optional<int64_t> ir_version;
};

/// The least change with which the runtime takes such a header. Nothing if it takes none.
std::optional<HeaderCure> find_header_cure(const Model& model, Examiner& examiner);

}  // namespace onnxfix
