#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

class Readers;

/// Data by the name of an input or output.
using Feed = std::map<std::string, Datum>;

/// Inputs, and the outputs that the model should give for them.
struct TestData {
  Feed inputs;
  Feed outputs;
  /// The folder's name, if there are several sets.
  std::string name;
};

/// Reads a folder of input_N.pb and output_N.pb, a folder of NAME.npy, or an .npz, each of which is one set. A folder
/// that holds test_data_set_0, test_data_set_1 and so on gives a set for each. The graph gives names and kinds.
/// Throws FileError, also for a tensor file that would go unused.
std::vector<TestData> read_test_data(const std::string& path, const Graph& graph);

/// NumPy makes float64 and int64 unless it is told otherwise, so these stand for any float and any number.
/// Any other array comes back as it is.
Tensor from_numpy_default(const Tensor& array, DataType type);

/// Whether `read_datum` takes this for the name of a file.
bool is_datum_file(const std::string& file_or_values);

/// Reads a .npy or .pb file, or else comma-separated values, which take their type and shape from `declared`.
/// One value fills a static shape. Throws FileError for a file, and UsageError for values.
Datum read_datum(const std::string& file_or_values, const Type& declared);

enum class DataFormat : uint8_t { npy, pb };

/// Writes a folder that `read_test_data` reads back, and returns the paths of the files. What NumPy has no
/// type for (sequences, maps, bfloat16) is written as .pb in either format. Throws FileError.
Strings save_test_data(const std::string& folder, const TestData& data, const Graph& graph, DataFormat format,
                       const Readers& readers);

}  // namespace onnxfix
