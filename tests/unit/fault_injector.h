// Makes the system calls of platform/file.cpp go wrong. The linker sends them here (--wrap), in the tests alone.
#pragma once

#include <atomic>
#include <cstdint>

namespace bigset {

struct Fault {
  enum class Kind : uint8_t {
    none,
    once,          ///< Call number `call` fails with EIO.
    from_then_on,  ///< So do all after it.
    stutter,       ///< Nothing fails, but every other call is interrupted, and transfers are cut short.
  };
  Kind kind = Kind::none;
  uint64_t call = 0;
};

/// While one exists, every open, read, write, sync, link and rename is counted, and subject to its fault.
class FaultInjector {
 public:
  explicit FaultInjector(Fault fault);
  FaultInjector(const FaultInjector&) = delete;
  FaultInjector& operator=(const FaultInjector&) = delete;
  ~FaultInjector();

  [[nodiscard]] uint64_t calls() const { return calls_; }
  /// Counts a call. Returns the `errno` to fail it with, or 0 and perhaps a lower `size`.
  int decide(uint64_t& size);

 private:
  Fault fault_;
  std::atomic<uint64_t> calls_ = 0;
};

}  // namespace bigset
