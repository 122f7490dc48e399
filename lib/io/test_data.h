#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

/// Data by the name of an input or output.
using Feed = std::map<std::string, Datum>;

/// Inputs, and the outputs that the model should give for them.
struct TestData {
  Feed inputs;
  Feed outputs;
};

/// Reads a folder of input_N.pb and output_N.pb, a folder of NAME.npy, an .npz, or a folder that holds
/// test_data_set_0. The graph gives names and kinds. Throws FileError.
TestData read_test_data(const std::string& path, const Graph& graph);

/// Reads a .npy or .pb file, or else comma-separated values, which take their type and shape from `declared`.
/// One value fills a static shape. Throws FileError for a file, and UsageError for values.
Datum read_datum(const std::string& file_or_values, const Type& declared);

enum class DataFormat : uint8_t { npy, pb };

/// Writes a folder that `read_test_data` reads back, and returns the paths of the files. What NumPy has no
/// type for (sequences, maps, bfloat16) is written as .pb in either format. Throws FileError.
Strings save_test_data(const std::string& folder, const TestData& data, const Graph& graph, DataFormat format);

}  // namespace onnxfix
