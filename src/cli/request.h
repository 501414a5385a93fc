#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bigset/bigset.h"
#include "bigset/cluster.h"

namespace bigset::cli {

/// All that the flags of one command line ask for.
struct Request {
  Job job;
  UniqOptions uniq;
  CountOptions count;
  ClusterOptions cluster;
  Repeats repeats = Repeats::usual;
  std::string ignore;
  uint64_t limit = 10;
  std::optional<uint32_t> parts;
  std::string prefix;
  std::string svg;
  std::string report;
  bool quiet = false;
  bool help = false;
};

}  // namespace bigset::cli
