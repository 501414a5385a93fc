// Reading the values of flags. Each function throws an Error that says what was expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bigset/job.h"

namespace bigset::cli {

uint64_t parse_number(std::string_view text, uint64_t least = 0, uint64_t most = UINT64_MAX);
/// A number of keys, with an optional decimal suffix: "500M", "4.3G", "1e9".
uint64_t parse_quantity(std::string_view text);
/// Bytes, with an optional binary unit: "256M", "1.5GiB", "4gb".
uint64_t parse_size(std::string_view text);
/// "0.001", "1e-3" or "0.1%".
double parse_rate(std::string_view text);
/// Turns each `\t` into a TAB.
std::string parse_separator(std::string_view text);
std::vector<std::string> parse_list(std::string_view text);
std::vector<Format> parse_formats(std::string_view text);

}  // namespace bigset::cli
