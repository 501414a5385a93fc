#pragma once

#include <string>

#include "cli/commands.h"

namespace bigset::cli {

constexpr std::string_view kTagline = "exact set operations on huge files, inside a memory limit";
constexpr std::string_view kAboutInputs =
    "An input is a file, a directory, or - for standard input, which is the default. Inputs need no sorting, and may "
    "be compressed. The key of a record is all of it, unless -k or -e picks a part.";

std::string general_help();
std::string command_help(const Command& command);

}  // namespace bigset::cli
