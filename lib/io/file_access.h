#pragma once

// Who may read a file that onnxfix writes, and which files it may replace.

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"

namespace onnxfix {

/// Those who can read every one of some files, and so may read what is made of them. By default that is everyone.
class Readers {
 public:
  Readers() = default;
  explicit Readers(std::span<const std::string> sources);

  /// A path that doesn't exist changes nothing.
  void add_source(const std::string& path);

  bool is_everyone() const { return is_everyone_; }
  /// Takes an open file's permissions away from everyone else but its owner.
  void limit(const Descriptor& file) const;
  /// The same for a new file, which first joins the sources' group if that may read them.
  void limit_new(const Descriptor& file) const;

 private:
  bool is_everyone_ = true;
  /// Otherwise the one group that may read, if there is one.
  std::optional<gid_t> group_;
};

/// Gives a new file the permissions, group and owner of `predecessor`, as far as this user may, and then limits it to
/// `readers`. Without such a file it is only limited.
void inherit_access(const Descriptor& file, const std::string& predecessor, const Readers& readers);

/// A link never is, since writing replaces the link and leaves its target alone.
bool is_write_protected(const std::string& path);

/// Throws FileError unless the path is free, or a regular file that is not write-protected, or a link to one.
void require_replaceable(const std::string& path);

}  // namespace onnxfix
