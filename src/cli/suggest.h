// Messages for a command line that is not understood, which say what to type instead.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/commands.h"

namespace bigset::cli {

std::string explain_unknown_command(std::string_view name);
/// `argument` is as typed: "-cd", "--sotr", "--json=1".
std::string explain_unknown_flag(const Command& command, std::string_view argument);
std::string explain_missing_value(const Command& command, const Flag& flag);
std::string explain_repeated_flag(const Flag& flag, std::span<const std::string> values);

}  // namespace bigset::cli
