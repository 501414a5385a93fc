// The cluster's files as sparse local ones of the same size, filled in as they are looked at. A URL is also a valid
// relative path, so they have the same names, and the input layers settle formats and headers as in a local run.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cluster/manifest.h"
#include "input/input_file.h"

namespace bigset {

class StandIns {
 public:
  /// Makes them in the current directory.
  explicit StandIns(const Manifest& manifest);

  /// For `Context::before_peek`.
  void fetch_head(const std::string& name, uint64_t bytes);
  /// Fetches the records that start in a range of `file`, and makes them all that it has. A file that cannot be split
  /// is fetched whole. Returns where the first of them starts.
  uint64_t fetch_split(InputFile& file, bool splittable, uint64_t start, uint64_t end);

 private:
  struct StandIn {
    std::string path;  ///< In ASCII, for the JVM.
    uint64_t size;
    uint64_t head_bytes = 0;
  };

  /// Where the first record starts at or after `offset`, or `limit` if that comes sooner.
  [[nodiscard]] uint64_t next_record(const InputFile& file, uint64_t offset, uint64_t limit) const;

  std::map<std::string, StandIn> by_name_;
};

}  // namespace bigset
