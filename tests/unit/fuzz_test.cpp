// The fuzz targets on seeded random bytes, and on inputs that once broke them.
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "../fuzz/targets.h"

namespace bigset::fuzz {
namespace {

using namespace std::string_view_literals;

TEST(FuzzTargets, HoldOnRandomBytes) {
  std::mt19937 random(1);
  constexpr std::string_view kLikely = "\0\1\2\3\n\r\"\",, []a01"sv;
  for (const auto& [name, run] : kTargets) {
    for (int round = 0; round < 150; ++round) {
      std::string bytes(random() % 80, '\0');
      for (char& byte : bytes)
        byte = random() % 4 == 0 ? static_cast<char>(random()) : kLikely[random() % kLikely.size()];
      EXPECT_NO_THROW(run(bytes)) << name << ", round " << round;
    }
  }
}

TEST(FuzzTargets, ARowThatOverrunsItsBlockIsRefused) { EXPECT_NO_THROW(worker_blocks("\1\0\1\1\x7F"sv)); }

}  // namespace
}  // namespace bigset::fuzz
