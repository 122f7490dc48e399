// A model names its data file by a path that was right on the exporter's machine:
//
//   location = "/tmp/export/weights.bin"      becomes      location = "weights.bin"
//
// The file of that name beside the model is tried first, and then those that are named after the model.

#include "base/text.h"
#include "io/data_names.h"
#include "io/external_data.h"
#include "io/sha1.h"
#include "rewrite/stored_tensor.h"

namespace onnxfix {
namespace {

using Tensors = std::vector<StoredTensor>;

bool can_read(DataFolder& folder, const std::string& location) {
  try {
    folder.file(location);
    return true;
  } catch (const FileError&) {
    return false;
  }
}

struct Relocation {
  std::string location;
  std::vector<Literal> literals;
  /// The last tensor ends where the file does.
  bool fills_file = false;
  /// Each tensor has a checksum, which fits.
  bool is_proven = true;
};

/// The tensors as they would be in another file, if they all fit there.
std::optional<Relocation> relocated(const Tensors& tensors, const std::string& location, DataFolder& folder) {
  Relocation result{location};
  std::optional<std::string> file_checksum;
  for (const StoredTensor& tensor : tensors) {
    Literal& literal = result.literals.emplace_back(*tensor.literal);
    literal.external->set("location", location);
    literal.external = folder.resolve(*literal.external, literal);
    if (literal.defect() || folder.file(location).view().starts_with("version https://git-lfs")) return std::nullopt;
    result.fills_file |= literal.external->bytes->view().end() == folder.file(location).view().end();

    const auto checksum = literal.external->find("checksum").transform(lower_case);
    result.is_proven &= checksum.has_value();
    if (!checksum) continue;
    // The standard means the whole file, but a writer may as well have taken the tensor's own bytes.
    if (!file_checksum) file_checksum = sha1_text(folder.file(location));
    if (checksum != file_checksum && checksum != sha1_text(*literal.external->bytes)) return std::nullopt;
  }
  return result;
}

/// The data files that exporters name after the model, but for those that hold other tensors of it.
Strings namesakes(const Model& model) {
  Strings names = namesake_data_files(model.path);
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) std::erase(names, literal.external->location());
  });
  return names;
}

void find_data_files(Model& model, Rewriter& rewriter) {
  const auto missing = missing_tensors(model);
  if (missing.empty()) return;
  DataFolder folder(model.path);
  // Files of one name in two folders can't both be the one beside the model.
  std::map<std::string, size_t> claimants{{base_name(model.path), 1}};
  std::unordered_set<std::string> locations;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (!literal.external || !locations.insert(literal.external->location()).second) return;
    ++claimants[base_name(literal.external->location())];
  });

  for (const auto& [location, tensors] : missing) {
    if (can_read(folder, location)) continue;  // It is there, but cut off.
    std::vector<Relocation> fitting;
    const auto consider = [&](const std::string& name) {
      if (auto found = relocated(tensors, name, folder)) fitting.push_back(*std::move(found));
    };
    if (claimants[base_name(location)] == 1) consider(base_name(location));
    if (fitting.empty() && missing.size() == 1) std::ranges::for_each(namesakes(model), consider);
    if (fitting.empty()) continue;

    const auto relocate = [&](size_t choice) {
      for (size_t i = 0; i < tensors.size(); ++i) {
        if (tensors[i].value()) rewriter.supply(*tensors[i].value());
        tensors[i].replace(fitting[choice].literals[i]);
      }
    };
    Report report = rewriter.report(model, "there is no '{}' in the model's folder, but its tensors fit '{}'", location,
                                    fitting[0].location);
    if (fitting[0].is_proven || (fitting.size() == 1 && fitting[0].fills_file)) {
      report.fix([&] { relocate(0); });
    } else {
      report.help("that file may belong to another model").guess(fitting.size(), relocate);
    }
  }
}

}  // namespace

extern const Rule external_data_path{
    .name = "external-data-path",
    .summary = "The location of external data names the exporter's folder, or a file that has since been renamed.",
    .symptom =
        "Data of TensorProto ( tensor name: w) should be stored in out/model.onnx.data, but it doesn't exist or is not "
        "accessible.\n"
        "Location of external TensorProto ( tensor name: w) should be a relative path, but it is an absolute path",
    .remedy =
        "Use the file of that name beside the model, or else the one named after the model (model.onnx.data), if every "
        "tensor fits in it and so does its checksum, if it has one. Without checksums, a file that is longer than the "
        "tensors need is an unsafe guess.",
    .phase = Phase::header,
    .meaning = Meaning::supplied,
    .on_model = find_data_files};

}  // namespace onnxfix
