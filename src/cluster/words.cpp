#include "cluster/words.h"

#include <charconv>
#include <fstream>

#include "platform/fail.h"

namespace bigset {
namespace {

uint64_t parse(std::string_view digits, int base) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  if (error != std::errc() || end != digits.end()) fail("the cluster driver sent '{}' for a number", digits);
  return number;
}

Words words_of(std::string_view line) {
  Words words(1);
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') {
      words.emplace_back();
    } else if (line[at] == '%') {
      words.back() += static_cast<char>(parse(line.substr(at + 1, 2), 16));
      at += 2;
    } else {
      words.back() += line[at] == '+' ? ' ' : line[at];
    }
  }
  return words;
}

}  // namespace

std::string escape_word(std::string_view text) {
  std::string word;
  for (const char byte : text) {
    const bool plain = (byte >= '-' && byte <= ':') || (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z');
    word += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return word;
}

std::string line_of(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += escape_word(word) + ' ';
  line.back() = '\n';
  return line;
}

std::vector<Words> read_lines(const std::string& path) {
  std::ifstream file(path);
  if (!file) fail_errno("open", path);
  std::vector<Words> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(words_of(line));
  if (file.bad()) fail_errno("read", path);
  return lines;
}

uint64_t number_in(const std::string& word) { return parse(word, 10); }

}  // namespace bigset
