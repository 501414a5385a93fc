// What `./dev fuzz` runs. A target takes any bytes, and throws std::logic_error if bigset gets them wrong.
#pragma once

#include <array>
#include <string_view>

namespace bigset::fuzz {

void framing(std::string_view bytes);
void csv(std::string_view bytes);
void log_fields(std::string_view bytes);
void packing(std::string_view bytes);
void saved_set(std::string_view bytes);
void worker_blocks(std::string_view bytes);

struct Target {
  std::string_view name;
  void (*run)(std::string_view bytes);
};

constexpr auto kTargets = std::to_array<Target>({
    {"framing", framing},
    {"csv", csv},
    {"log", log_fields},
    {"packing", packing},
    {"bset", saved_set},
    {"blocks", worker_blocks},
});

}  // namespace bigset::fuzz
