// The text that a worker and the JVM exchange: lines of form-encoded words, which no locale or blank can change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bigset {

using Words = std::vector<std::string>;

std::string escape_word(std::string_view text);
/// With its line end.
std::string line_of(const Words& words);
std::vector<Words> read_lines(const std::string& path);
uint64_t number_in(const std::string& word);

}  // namespace bigset
