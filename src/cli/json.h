#pragma once

#include <string>

#include "bigset/bigset.h"

namespace bigset::cli {

/// For `stats --json`: one line.
std::string to_json(const Overlap& overlap);
/// For `--report`: one line.
std::string to_json(const Report& report);

}  // namespace bigset::cli
