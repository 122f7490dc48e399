#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/model_image.h"

namespace onnxfix {

/// While a data file is being replaced, the model briefly names it with this appended.
constexpr std::string_view interim_suffix = ".onnxfix-new";

/// Where one of a model's data files goes.
struct DataPlacement {
  enum class Action : uint8_t {
    /// The same bytes are there already.
    share,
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

std::vector<DataPlacement> place_data_files(const ModelImage& image, const std::string& source,
                                            const std::string& destination);

/// The locations of the data files that a model names. None if it is no model.
std::set<std::string> data_locations(const std::string& model);

bool same_file(const std::string& a, const std::string& b);

}  // namespace onnxfix
