#include "platform/fail.h"

#include <cerrno>
#include <system_error>

namespace bigset {

void fail_errno(std::string_view action, std::string_view name) {
  const int code = errno;
  fail("cannot {} {}: {}", action, name, std::generic_category().message(code));
}

std::string size_text(uint64_t bytes) {
  const uint64_t kib = (bytes + 1023) / 1024;
  if (kib < 1024) return fmt::format("{}K", kib);
  const uint64_t mib = (kib + 1023) / 1024;
  return mib % 1024 == 0 ? fmt::format("{}G", mib / 1024) : fmt::format("{}M", mib);
}

}  // namespace bigset
