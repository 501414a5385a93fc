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

TEST(FuzzTargets, AnIndexThatPointsToTheStartOfItsSetIsRefused) {
  const std::string ten_empty_keys = std::string("\0\x14"sv).append(20, '\0');
  EXPECT_NO_THROW(saved_set(std::string("||\0\x2A\0"sv).append(ten_empty_keys).append("\2\3\0\0\0"sv)));
}

TEST(FuzzTargets, ATableWithTwoFaultsIsRefusedAtAnyBlockSize) {
  EXPECT_NO_THROW(
      csv("\3\x69"
          "a,b\n1,2,3\n\"open\n"));
}

TEST(FuzzTargets, ACellThatLooksLikeAHeaderComesBack) { EXPECT_NO_THROW(csv("\5\xEFx\ty\tid\tz\tw")); }

TEST(FuzzTargets, ARowThatOverrunsItsBlockIsRefused) { EXPECT_NO_THROW(worker_blocks("\1\0\1\1\x7F"sv)); }

}  // namespace
}  // namespace bigset::fuzz
