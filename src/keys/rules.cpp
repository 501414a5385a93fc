#include "keys/rules.h"

#include "platform/fail.h"

namespace bigset {
namespace {

Condition parse_condition(const std::string& text) {
  const size_t equals = text.find('=');
  const bool negated = equals != std::string::npos && equals > 0 && text[equals - 1] == '!';
  if (equals == std::string::npos || equals == (negated ? 1 : 0)) {
    fail("--where takes FIELD=VALUE or FIELD!=VALUE, not '{}'; to match a pattern use --grep", text);
  }
  return {text.substr(0, equals - (negated ? 1 : 0)), text.substr(equals + 1), negated};
}

void check_one_or_each(const char* option, size_t given, size_t inputs) {
  if (given > 1 && given != inputs) {
    fail("{} lists {} values for {} input{}; give one for all, or one for each", option, given, inputs,
         inputs == 1 ? "" : "s");
  }
}

void check_fit(const InputOptions& options) {
  const KeySpec& key = options.key;
  const KeySpec& later = options.later_key;
  check_one_or_each("--format", options.formats.size(), options.paths.size());
  check_one_or_each("--encoding", options.encodings.size(), options.paths.size());
  if (!key.fields.empty() && !key.regex.empty()) fail("-k and -e both pick the key; give one of them");
  if (!later.fields.empty() && !later.regex.empty()) fail("-K and -E both pick the key; give one of them");
  if (!later.empty() && options.paths.size() < 2) {
    fail("-K and -E are for the inputs after the first, and there are none; use -k or -e");
  }
  if (options.every_match && key.regex.empty() && later.regex.empty()) fail("--every-match needs a pattern: add -e");
  if (!options.zero_terminated && options.separator.find('\n') != std::string::npos) {
    fail("-d cannot hold a line end, which ends the record");
  }
  if (options.where.size() > Rules::kMostConditions) {
    fail("--where may be given {} times at most; put the values in a list and use minus", Rules::kMostConditions);
  }
}

}  // namespace

Rules::Rules(const InputOptions& options, const Usage& usage) : options(options), usage(usage) {
  if (options.paths.empty()) this->options.paths = {"-"};
  this->options.raw |= options.zero_terminated;
  check_fit(this->options);
  for (const std::string& text : options.where) conditions.push_back(parse_condition(text));
  for (const std::string& pattern : options.grep) greps.emplace_back(pattern);
  if (!options.key.regex.empty()) regex.emplace(options.key.regex);
  if (!options.later_key.regex.empty()) later_regex.emplace(options.later_key.regex);
}

const KeySpec& Rules::key_of(size_t input) const {
  return input == 0 || options.later_key.empty() ? options.key : options.later_key;
}

const Regex* Rules::regex_of(size_t input) const {
  const std::optional<Regex>& chosen = &key_of(input) == &options.key ? regex : later_regex;
  return chosen ? &*chosen : nullptr;
}

std::optional<Format> Rules::format_of(size_t input) const {
  if (options.formats.empty()) return std::nullopt;
  return options.formats[options.formats.size() == 1 ? 0 : input];
}

std::string Rules::encoding_of(size_t input) const {
  if (options.encodings.empty()) return {};
  return options.encodings[options.encodings.size() == 1 ? 0 : input];
}

std::vector<std::string> Rules::tested_fields() const {
  std::vector<std::string> fields;
  fields.reserve(conditions.size() + 1);
  for (const Condition& condition : conditions) fields.push_back(condition.field);
  if (sums()) fields.push_back(usage.sum);
  return fields;
}

}  // namespace bigset
