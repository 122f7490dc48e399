#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/input_files.h"
#include "io/model_image.h"

namespace onnxfix {

/// While a data file is being replaced, the model briefly names it with this appended.
constexpr std::string_view interim_suffix = ".onnxfix-new";

/// The location without `interim_suffix`, which it has only if a run was killed.
std::string proper_location(const std::string& location);

/// Where one of a model's data files goes.
struct DataPlacement {
  enum class Action : uint8_t {
    /// The same bytes are there already.
    share,
    /// No model needs what is there, if anything is.
    create,
    /// It takes the place of a file that only the old model at the destination needs.
    replace,
  };

  std::string location;
  /// Another than `location` if that is taken by a file which something else may need.
  std::string new_location;
  Action action;

  bool operator==(const DataPlacement&) const = default;
};

std::vector<DataPlacement> place_data_files(const ModelImage& image, const InputFiles& input,
                                            const std::string& destination);

}  // namespace onnxfix
