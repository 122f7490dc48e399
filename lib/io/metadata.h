#pragma once

// A model's metadata_props, which lie among its uninterpreted fields.

#include <optional>
#include <string>

#include "ir/model.h"

namespace onnxfix {

std::optional<std::string> find_metadata(const Model& model, const std::string& key);

/// Replaces any entry with that key, since the checker rejects a key that is there twice.
void set_metadata(Model& model, const std::string& key, const std::string& value);
void erase_metadata(Model& model, const std::string& key);

}  // namespace onnxfix
