#pragma once

// The runtimes that adapter.py can talk to.

#include <string>
#include <string_view>

namespace onnxfix {

struct Adapter {
  /// As --runtime takes it.
  std::string_view name;
  /// As its makers spell it.
  std::string_view title;
  /// What to give to `pip install`.
  std::string_view packages;
  /// The built-in target that is nearest, with {} for the version. Empty if there is none.
  std::string_view target;
};

/// From "NAME", or "onnxruntime:PROVIDER". Throws UsageError, with the nearest name.
const Adapter& adapter_named(const std::string& name);

}  // namespace onnxfix
