#pragma once

// NumPy's .npy and .npz files.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "ir/tensor.h"

namespace onnxfix {

/// Throws FileError or Invalid.
Tensor decode_npy(const Bytes& file);

/// The pieces of the file. Nothing if NumPy has no such array.
std::optional<std::vector<Bytes>> encode_npy(const Tensor& tensor);

/// Writes the arrays in this order, uncompressed. Throws FileError, or Unsupported if NumPy has no such array.
void write_npz(const std::string& path, const std::vector<std::pair<std::string, Tensor>>& arrays);

/// The arrays by name. Throws FileError or Invalid.
std::map<std::string, Tensor> decode_npz(const Bytes& file);

}  // namespace onnxfix
