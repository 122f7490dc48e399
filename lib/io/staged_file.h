#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "io/file_access.h"
#include "io/file_image.h"
#include "io/file_lock.h"

namespace onnxfix {

/// A file that is yet to be written.
struct NewFile {
  std::string path;
  FileImage content;
  Readers readers;
  /// A file with the same content, whose blocks it shares if the file system can do that.
  std::string copy_of;
  /// The file whose owner, group and permissions it takes. If this is empty, that is the one at `path`.
  std::string predecessor;
  /// For when there is no predecessor, in place of what the umask allows.
  std::optional<std::filesystem::perms> permissions;
  /// It must be on disk before it replaces the user's only copy.
  bool sync = false;
};

/// The sole right to write a destination, and a place to prepare files so that each appears whole or not at all.
///
/// For `out/m.onnx` it locks `out/.m.onnx.onnxfix-tmp`, and prepares files in the private folder
/// `out/.m.onnx.onnxfix-parts`. The destructor removes both, and what a killed process leaves is cleared by the next.
/// Every method throws FileError.
class StagedFiles {
 public:
  /// Waits for any other writer of the destination, until the job's time is up.
  explicit StagedFiles(const std::string& destination);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles() { discard(); }

  /// Writes the whole content, unless it is asked to stop. The file's path must be in or below the destination's
  /// folder. No descriptor stays open, so there may be thousands.
  void add(const NewFile& file, const std::stop_token& stop = {});
  /// Forgets the files that were added.
  void discard();
  /// Renames the files into place, in the order in which they were added.
  void commit();

 private:
  FileLock lock_;
  std::optional<RemovedOnSignal> folder_;
  /// Where each file in the folder goes.
  std::vector<std::string> paths_;
};

/// Writes one file through StagedFiles, if `require_replaceable` allows it.
void write_file(const NewFile& file);
void write_file(const std::string& path, std::string content, const Readers& readers = {});

/// With all that are above it. Throws FileError.
void create_folder(const std::filesystem::path& folder);

/// Removes what a killed process had staged for this destination. It neither waits nor fails.
void remove_leftover(const std::string& destination);

}  // namespace onnxfix
