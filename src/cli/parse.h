#pragma once

#include <span>
#include <string>

#include "cli/commands.h"
#include "cli/request.h"

namespace bigset::cli {

/// Reads the arguments that follow the command's name. Throws an Error that says what to type instead.
Request parse(const Command& command, std::span<const std::string> arguments);

}  // namespace bigset::cli
