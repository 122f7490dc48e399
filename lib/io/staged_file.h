#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "base/descriptor.h"
#include "io/file_image.h"

namespace onnxfix {

/// A file that appears under its name whole or not at all. Until `commit` it is a hidden file beside its
/// destination, which the destructor removes. That file's name follows from the destination's and it is locked, so
/// a second writer waits, and what a killed one leaves is cleared by the next. Every method throws FileError.
class StagedFile {
 public:
  explicit StagedFile(const std::string& destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// Writes the whole content, unless it is asked to stop.
  void write(const FileImage& image, const std::stop_token& stop = {});
  /// Shares the blocks of another file. False if the file system can't.
  bool clone(const std::string& source);
  void permit(std::filesystem::perms permissions);

  /// Puts the content on disk, which must happen before it replaces the user's only copy.
  void sync();
  void commit();

 private:
  std::string destination_;
  std::string temporary_;
  Descriptor file_;
};

/// Writes a small file through a StagedFile.
void write_file(const std::string& path, std::string content);

/// Removes what a killed process had staged for this destination.
void remove_leftover(const std::string& destination);

/// For a program's `main`: on an interrupt, staged files are removed. An input that shrinks while it is mapped, which
/// raises SIGBUS, becomes an error message and exit 2.
void install_signal_handlers();

}  // namespace onnxfix
