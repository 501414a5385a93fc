// bigset-digest: prints the line count of stdin, a hash that depends on the order of its lines, and one that does not.
// It shares no code with bigset, whose answers it checks.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <iostream>
#include <string>

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  uint64_t lines = 0;
  uint64_t in_order = 0;
  uint64_t any_order = 0;
  for (std::string line; std::getline(std::cin, line); ++lines) {
    const bool unterminated = std::cin.eof();
    const uint64_t hash = XXH3_64bits_withSeed(line.data(), line.size(), unterminated ? 1 : 0);
    in_order = XXH3_64bits_withSeed(&hash, sizeof hash, in_order);
    any_order += hash;
  }
  std::cout << lines << ' ' << in_order << ' ' << any_order << '\n';
  return std::cin.bad() ? 2 : 0;
}
