#pragma once

#include <string>

#include "cli/commands.h"

namespace bigset::cli {

std::string general_help();
std::string command_help(const Command& command);

}  // namespace bigset::cli
