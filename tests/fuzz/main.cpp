// libFuzzer's entry points. It passes over arguments that start with two dashes, so --target=NAME chooses here.
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "targets.h"

namespace {
void (*chosen)(std::string_view) = nullptr;
}

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const char* argument : std::span(*argv, *argc)) {
    for (const auto& [name, run] : bigset::fuzz::kTargets) {
      if (argument == "--target=" + std::string(name)) chosen = run;
    }
  }
  if (chosen == nullptr) throw std::invalid_argument("give --target=NAME, with a name from tests/fuzz/targets.h");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
