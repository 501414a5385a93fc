// Making text and numbers fit for a person to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace bigset::cli {

/// Valid UTF-8 on one line, with control characters and stray bytes spelt out: `\t`, `\x1b`, `\u202e`.
std::string printable(std::string_view bytes);
/// The same, but keeping TABs, for a few thousand bytes that it takes from the front of `bytes`.
std::string take_printable(std::string_view& bytes);
/// As `printable`, in at most `width` columns. What is too long loses its middle to "…".
std::string printable(std::string_view bytes, size_t width);
/// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

/// "1,234,567".
std::string grouped(int64_t number);
std::string grouped(uint64_t number);
/// "1 key", "1,000 keys".
std::string counted(uint64_t number, std::string_view noun);
/// "12.5%". Only none is "0%", and only all is "100%".
std::string percent_text(double share);
/// "1.5 GiB".
std::string bytes_text(double bytes);
/// "42s", "3m 05s", "1h 20m".
std::string duration_text(double seconds);

/// `part` over `whole`, or 0 if that is nothing.
inline double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace bigset::cli
