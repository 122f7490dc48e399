#include "io/metadata.h"

#include "io/fields.h"
#include "io/wire.h"

namespace onnxfix {

std::optional<std::string> find_metadata(const Model& model, const std::string& key) {
  std::optional<std::string> value;
  wire::Message(Bytes(model.extra)).for_each(field::model::metadata_props, [&](wire::Message& entry) {
    if (entry.string(field::entry::key) == key) value = entry.string(field::entry::value);
  });
  return value;
}

void erase_metadata(Model& model, const std::string& key) {
  wire::Message extra{Bytes(model.extra)};
  wire::Builder entries;
  for (const std::string& entry : extra.strings(field::model::metadata_props)) {
    if (wire::Message(Bytes(entry)).string(field::entry::key) != key)
      entries.string(field::model::metadata_props, entry);
  }
  model.extra = extra.rest() + entries.flatten();
}

void set_metadata(Model& model, const std::string& key, const std::string& value) {
  erase_metadata(model, key);
  wire::Builder entry;
  entry.message(field::model::metadata_props,
                wire::Builder().string(field::entry::key, key).string(field::entry::value, value));
  model.extra += entry.flatten();
}

}  // namespace onnxfix
