#pragma once

#include <atomic>
#include <cstddef>

namespace bigset {

/// Memory that several tables draw on as they grow. Thread-safe.
class Budget {
 public:
  explicit Budget(size_t bytes) : total_(bytes), left_(bytes) {}

  [[nodiscard]] bool take(size_t bytes) {
    for (size_t left = left_; left >= bytes;) {
      if (left_.compare_exchange_weak(left, left - bytes)) return true;
    }
    return false;
  }
  void give(size_t bytes) { left_ += bytes; }

  [[nodiscard]] size_t total() const { return total_; }
  [[nodiscard]] size_t left() const { return left_; }

 private:
  size_t total_;
  std::atomic<size_t> left_;
};

}  // namespace bigset
