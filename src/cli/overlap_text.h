// The result of `stats` as tables.
#pragma once

#include <string>

#include "bigset/bigset.h"
#include "cli/console.h"

namespace bigset::cli {

/// TAB-separated, for a pipe or a file.
std::string overlap_text(const Overlap& overlap);
/// Aligned, with bars, for a terminal.
void draw_overlap(const Overlap& overlap, Console& console);

}  // namespace bigset::cli
