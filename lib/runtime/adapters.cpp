#include "runtime/adapters.h"

#include <array>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {

const Adapter& adapter_named(const std::string& name) {
  static constexpr auto adapters = std::to_array<Adapter>({
      {"onnxruntime", "onnxruntime", "onnxruntime", "onnxruntime@{}"},
      {"opencv", "OpenCV", "opencv-python-headless", "opencv"},
      {"openvino", "OpenVINO", "openvino"},
      {"tinygrad", "tinygrad", "tinygrad numpy", "tinygrad"},
      {"tract", "tract", "tract numpy"},
      {"mnn", "MNN", "MNN numpy"},
      {"ncnn", "ncnn", "ncnn pnnx"},
  });
  const std::string family = name.starts_with("onnxruntime:") ? "onnxruntime" : name;
  const auto found = std::ranges::find(adapters, family, &Adapter::name);
  if (found != adapters.end()) return *found;
  const std::vector<std::string> names(std::from_range, adapters | std::views::transform([](const Adapter& adapter) {
                                                          return std::string(adapter.name);
                                                        }));
  throw UsageError("'{}' is none of {}; --runtime-command serves any other", name, quoted_list(names, names.size()));
}

}  // namespace onnxfix
