#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>

namespace bigset::cli {
namespace {

constexpr size_t kPageWidth = 80;
constexpr size_t kFlagWidth = 28;

// `lead`, then `text` in lines that all start where `lead` ends.
std::string paragraph(std::string_view text, std::string lead = {}) {
  const size_t indent = lead.size();
  std::string lines = std::move(lead);
  while (indent + text.size() > kPageWidth) {
    const size_t cut = text.rfind(' ', kPageWidth - indent);
    if (cut == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, cut), "", indent);
    text.remove_prefix(cut + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

std::string describe(const Flag& flag) {
  const std::string names =
      fmt::format("  {:2}{} {} {}", flag.letter, flag.letter.empty() ? ' ' : ',', flag.name, flag.value);
  return paragraph(flag.help, fmt::format("{:{}}", names, kFlagWidth));
}

std::string describe(const Command& command, const Example& example) {
  return fmt::format("  # {}\n  bigset {} {}\n", example.purpose, command.name, example.arguments);
}

}  // namespace

std::string general_help() {
  std::string help = fmt::format("bigset: {}\n\n", kTagline);
  help += "Usage: bigset COMMAND [OPTIONS] [INPUTS]\n\nCommands:\n";
  for (const Command& command : commands()) help += fmt::format("  {:8}{}\n", command.name, command.summary);
  help += '\n' + paragraph(kAboutInputs) + "\nExamples:\n";
  for (const Command& command : commands()) help += describe(command, command.examples.front());
  return help + "\n'bigset COMMAND --help' lists its options. 'bigset --version' shows the version.\n";
}

std::string command_help(const Command& command) {
  std::string help = fmt::format("Usage: bigset {} [OPTIONS] {}\n\n", command.name, command.operands);
  help += paragraph(fmt::format("{}. {}", command.summary, command.details)) + '\n' + paragraph(kAboutInputs);
  help += "\nExamples:\n";
  for (const Example& example : command.examples) {
    if (!example.purpose.empty()) help += describe(command, example);
  }
  for (const FlagSection& section : flag_sections()) {
    std::string flags;
    for (const Flag& flag : section.flags) {
      if (command.takes(flag)) flags += describe(flag);
    }
    if (!flags.empty()) help += fmt::format("\n{}:\n{}", section.title, flags);
  }
  return help;
}

}  // namespace bigset::cli
