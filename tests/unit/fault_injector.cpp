#include "fault_injector.h"

#include <sys/types.h>

#include <algorithm>
#include <cerrno>

namespace bigset {
namespace {

std::atomic<FaultInjector*> active = nullptr;

template <class Call>
auto intercept(uint64_t size, Call call) -> decltype(call(size)) {
  FaultInjector* injector = active;
  const int error = injector != nullptr ? injector->decide(size) : 0;
  if (error == 0) return call(size);
  errno = error;
  return -1;
}

}  // namespace

FaultInjector::FaultInjector(Fault fault) : fault_(fault) { active = this; }

FaultInjector::~FaultInjector() { active = nullptr; }

int FaultInjector::decide(uint64_t& size) {
  const uint64_t call = calls_++;
  if (fault_.kind == Fault::Kind::once) return call == fault_.call ? EIO : 0;
  if (fault_.kind == Fault::Kind::from_then_on) return call >= fault_.call ? EIO : 0;
  if (fault_.kind == Fault::Kind::none) return 0;
  constexpr uint64_t kLongestTransfer = 97;
  size = std::min(size, 1 + call % kLongestTransfer);
  thread_local bool interrupted = false;
  interrupted = !interrupted;
  return interrupted ? EINTR : 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage): the linker's names
extern "C" {

int __real_open(const char* path, int flags, ...);
ssize_t __real_read(int file, void* into, size_t size);
ssize_t __real_pread(int file, void* into, size_t size, off_t offset);
ssize_t __real_write(int file, const void* from, size_t size);
ssize_t __real_pwrite(int file, const void* from, size_t size, off_t offset);
int __real_fsync(int file);
int __real_linkat(int from_directory, const char* from, int to_directory, const char* to, int flags);
int __real_rename(const char* from, const char* to);

int __wrap_open(const char* path, int flags, mode_t mode) {
  return intercept(0, [&](size_t) { return __real_open(path, flags, mode); });
}
ssize_t __wrap_read(int file, void* into, size_t size) {
  return intercept(size, [&](size_t part) { return __real_read(file, into, part); });
}
ssize_t __wrap_pread(int file, void* into, size_t size, off_t offset) {
  return intercept(size, [&](size_t part) { return __real_pread(file, into, part, offset); });
}
ssize_t __wrap_write(int file, const void* from, size_t size) {
  return intercept(size, [&](size_t part) { return __real_write(file, from, part); });
}
ssize_t __wrap_pwrite(int file, const void* from, size_t size, off_t offset) {
  return intercept(size, [&](size_t part) { return __real_pwrite(file, from, part, offset); });
}
int __wrap_fsync(int file) {
  return intercept(0, [&](size_t) { return __real_fsync(file); });
}
int __wrap_linkat(int from_directory, const char* from, int to_directory, const char* to, int flags) {
  return intercept(0, [&](size_t) { return __real_linkat(from_directory, from, to_directory, to, flags); });
}
int __wrap_rename(const char* from, const char* to) {
  return intercept(0, [&](size_t) { return __real_rename(from, to); });
}

// What the same calls are named under _FILE_OFFSET_BITS=64, which some libraries' flags set.
[[gnu::alias("__wrap_open")]] decltype(__wrap_open) __wrap_open64;
[[gnu::alias("__wrap_pread")]] decltype(__wrap_pread) __wrap_pread64;
[[gnu::alias("__wrap_pwrite")]] decltype(__wrap_pwrite) __wrap_pwrite64;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)

}  // namespace bigset
