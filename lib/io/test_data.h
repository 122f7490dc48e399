#pragma once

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

/// Reads a folder of input_N.pb and output_N.pb. The graph gives names and kinds. Throws FileError.
TestData read_test_data(const std::string& path, const Graph& graph);

}  // namespace onnxfix
