#include "platform/parallel.h"

#include <algorithm>
#include <system_error>

#include "platform/fail.h"

namespace bigset {

void Crew::start(std::function<void()> work) {
  try {
    threads_.emplace_back([this, work = std::move(work)] { run_here(work); });
  } catch (const std::system_error& error) {
    fail("cannot start a thread: {}; lower --threads", error.what());
  }
}

void Crew::run_here(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    if (failed_.exchange(true)) return;
    failure_ = std::current_exception();
    if (on_failure_) on_failure_();
  }
}

void Crew::join() {
  threads_.clear();
  if (failure_) std::rethrow_exception(failure_);
}

void run_parallel(unsigned count, const std::function<void(unsigned)>& work) {
  Crew crew;
  crew.run_here([&] {
    for (unsigned worker = 1; worker < count; ++worker) crew.start([&work, worker] { work(worker); });
    work(0);
  });
  crew.join();
}

void for_each_parallel(size_t items, unsigned threads, const std::function<void(unsigned, size_t)>& work) {
  std::atomic<size_t> next = 0;
  run_parallel(std::min<size_t>(threads, items), [&](unsigned worker) {
    for (size_t item = next++; item < items; item = next++) work(worker, item);
  });
}

void Turn::wait_slowly(uint64_t ticket) {
  // Yielding lets a pipe's writer, or the holder of the turn, have the core if they need it.
  constexpr int kYields = 400;
  for (int i = 0; i < kYields && waiting_ == Waiting::briefly; ++i) {
    if (next_.load(std::memory_order_acquire) >= ticket) return;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  woken_.wait(lock, [&] { return next_ >= ticket || cancelled_; });
  --sleepers_;
  if (cancelled_) fail("cancelled");
}

void Turn::pass() {
  ++next_;
  if (sleepers_ == 0) return;
  const std::lock_guard lock(mutex_);
  woken_.notify_all();
}

void Turn::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  woken_.notify_all();
}

}  // namespace bigset
