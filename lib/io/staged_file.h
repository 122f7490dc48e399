#pragma once

#include <span>
#include <string>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace onnxfix {

/// A file that appears under its name whole or not at all. Until `commit` it is a hidden file beside its
/// destination, which the destructor removes. Every method throws FileError.
class StagedFile {
 public:
  explicit StagedFile(const std::string& destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void append(const Bytes& bytes);
  /// What has been written so far.
  Bytes content() const { return Bytes::map(temporary_); }

  enum class Durability : uint8_t {
    /// For a file that can be made again.
    cached,
    /// On disk before it replaces the user's only copy.
    synced,
  };
  void commit(Durability durability = Durability::cached);

 private:
  std::string destination_;
  std::string temporary_;
  Descriptor file_;
};

/// Writes a small file through a StagedFile.
void write_file(const std::string& path, std::string content);

}  // namespace onnxfix
