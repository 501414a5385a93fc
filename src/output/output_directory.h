#pragma once

#include <string>

#include "output/output_file.h"
#include "platform/file.h"

namespace bigset {

/// A directory that appears whole at `commit`. Until then its files are in a hidden one, which the destructor removes.
class OutputDirectory {
 public:
  /// Throws unless `path` is new or an empty directory.
  explicit OutputDirectory(const std::string& path);

  /// Opens the file `name` for appending, and creates it if need be. Thread-safe.
  [[nodiscard]] File append_to(const std::string& name) const;
  void commit() const;

 private:
  std::string path_;
  Staging staging_;
};

}  // namespace bigset
