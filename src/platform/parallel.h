#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace bigset {

/// Threads that share one task. The first exception among them is the one that `join` throws.
class Crew {
 public:
  /// `on_failure` runs once, after the first exception, to wake whoever is waiting.
  explicit Crew(std::function<void()> on_failure = {}) : on_failure_(std::move(on_failure)) {}

  void start(std::function<void()> work);
  void run_here(const std::function<void()>& work);
  void join();

 private:
  std::function<void()> on_failure_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

/// Calls `work(0)` on this thread and `work(1)`…`work(count - 1)` on others.
void run_parallel(unsigned count, const std::function<void(unsigned)>& work);

/// Calls `work(worker, item)` for every item below `items`, on up to `threads` threads.
void for_each_parallel(size_t items, unsigned threads, const std::function<void(unsigned, size_t)>& work);

/// Lets the holders of tickets through one at a time, in order of ticket.
class alignas(64) Turn {
 public:
  /// A turn usually comes within microseconds, sooner than a sleeping thread could wake. Where it does not, or there
  /// are more threads than cores, waiters should sleep at once.
  enum class Waiting : bool { briefly, asleep };
  explicit Turn(Waiting waiting = Waiting::briefly) : waiting_(waiting) {}

  void start_at(uint64_t ticket) { next_ = ticket; }
  /// Throws once cancelled.
  void wait(uint64_t ticket) {
    if (next_.load(std::memory_order_acquire) < ticket) wait_slowly(ticket);
  }
  /// Waits until `ticket` has been passed.
  void wait_past(uint64_t ticket) { wait(ticket + 1); }
  void pass();
  void cancel();

 private:
  void wait_slowly(uint64_t ticket);

  const Waiting waiting_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<unsigned> sleepers_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace bigset
