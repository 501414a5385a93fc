// The one definition of every command.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "cli/flags.h"
#include "cli/request.h"

namespace bigset::cli {

class Console;

struct Example {
  std::string_view purpose;
  std::string_view arguments;
};

struct Command {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::string_view details;
  std::array<Example, 3> examples;
  unsigned flag_groups;
  Report (*run)(Request& request, Console& console);

  [[nodiscard]] bool takes(const Flag& flag) const { return ((flag_groups | kGeneral) & flag.group) != 0; }
  [[nodiscard]] std::vector<const Flag*> flags() const;
};

std::span<const Command> commands();
/// Throws an Error that suggests another if there is none of this name.
const Command& find_command(std::string_view name);

}  // namespace bigset::cli
