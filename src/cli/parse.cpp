#include "cli/parse.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/suggest.h"

namespace bigset::cli {
namespace {

void declare(CLI::App& parser, const Flag& flag) {
  const std::string names = flag.letter.empty() ? std::string(flag.name) : fmt::format("{},{}", flag.letter, flag.name);
  if (flag.value.empty()) {
    parser.add_flag(names)->disable_flag_override();
  } else {
    parser.add_option(names)->type_name(std::string(flag.value))->take_all();
  }
}

// CLI11's own positionals would split a file named "[a,b]", so inputs are what it leaves over.
std::vector<std::string> inputs_among(const std::vector<std::string>& leftovers, const Command& command) {
  std::vector<std::string> inputs;
  bool flags_ended = false;
  for (const std::string& argument : leftovers) {
    if (flags_ended || argument.size() < 2 || argument[0] != '-') {
      inputs.push_back(argument);
    } else if (argument == "--") {
      flags_ended = true;
    } else {
      throw Error(explain_unknown_flag(command, argument));
    }
  }
  return inputs;
}

void apply(const Flag& flag, const CLI::App& parser, Request& request) {
  const std::vector<std::string>& values = parser.get_option(std::string(flag.name))->results();
  if (values.empty()) return;
  if (!flag.excludes.empty() && parser.count(std::string(flag.excludes)) != 0) {
    throw Error(fmt::format("{} and {} contradict each other; keep one", flag.name, flag.excludes));
  }
  if (values.size() > 1 && !flag.value.empty() && !flag.repeatable) throw Error(explain_repeated_flag(flag, values));
  for (const std::string& value : values) {
    // An unset shell variable must not quietly mean "the default".
    if (value.empty()) throw Error(fmt::format("{} is given an empty {}", flag.shortest(), flag.value));
    try {
      flag.apply(request, value);
    } catch (const Error& error) {
      throw Error(fmt::format("{} {}: {}", flag.shortest(), value, error.what()));
    }
  }
}

}  // namespace

Request parse(const Command& command, std::span<const std::string> arguments) {
  const std::vector<const Flag*> flags = command.flags();
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const Flag* flag : flags) declare(parser, *flag);
  try {
    parser.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    for (const Flag* flag : flags) {
      const bool is_last = arguments.back() == flag->name || arguments.back() == flag->shortest();
      if (is_last && !flag->value.empty()) throw Error(explain_missing_value(command, *flag));
    }
    throw Error(fmt::format("{}; see 'bigset {} --help'", error.what(), command.name));
  }

  Request request;
  request.job.input.paths = inputs_among(parser.remaining(), command);
  for (const Flag* flag : flags) apply(*flag, parser, request);
  return request;
}

}  // namespace bigset::cli
