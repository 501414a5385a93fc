#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "engine/budget.h"
#include "engine/hasher.h"
#include "platform/buffer.h"
#include "platform/tuning.h"

namespace bigset {

/// The array of an open-addressing table with linear probing. A slot is some words, of which the first is 0 if empty.
/// Once it has refused a key it is frozen and takes no more, so no key is ever both in a table and in its overflow.
class Slots {
 public:
  Slots(unsigned words, Budget& budget) : words_(words), budget_(budget) {}
  Slots(const Slots&) = delete;
  ~Slots() { budget_.give(pages_.size()); }

  /// A copy for a hot loop to keep in registers. It is stale after `make_room`.
  struct View {
    uint64_t* begin;
    uint64_t* end;
    size_t capacity;
    size_t words;

    [[nodiscard]] uint64_t* home(uint64_t hash) const { return begin + Hasher::slot(hash, capacity) * words; }
    [[nodiscard]] uint64_t* next(uint64_t* slot) const { return slot + words == end ? begin : slot + words; }
    [[nodiscard]] uint64_t* first_empty(uint64_t hash) const {
      uint64_t* slot = home(hash);
      while (*slot != 0) slot = next(slot);
      return slot;
    }
  };

  [[nodiscard]] View view() {
    if (capacity_ == 0) return {none_.data(), none_.data() + words_, 1, words_};
    auto* begin = reinterpret_cast<uint64_t*>(pages_.data());
    return {begin, begin + capacity_ * words_, capacity_, words_};
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] bool has_room() const { return size_ < limit_; }
  void count_one() { ++size_; }
  void freeze() {
    frozen_ = true;
    limit_ = 0;
  }

  /// Grows, or else fills more tightly, or else freezes and returns false. `hash_of(slot)` places a full slot anew.
  template <class HashOf>
  bool make_room(HashOf hash_of) {
    if (frozen_) return false;
    const size_t growth = capacity_ * slot_bytes() < kMiB ? 4 : 2;
    const size_t capacity = std::max(capacity_ * growth, kLeastCapacity);
    if (capacity <= kMostCapacity && budget_.take(bytes_for(capacity))) {
      const View old = view();
      const Pages old_pages = std::exchange(pages_, Pages(bytes_for(capacity), Pages::Kind::huge));
      set_capacity(capacity);
      const View grown = view();
      for (const uint64_t* slot = old.begin; slot != old.end; slot += words_) {
        if (*slot == 0) continue;
        uint64_t* to = grown.first_empty(hash_of(slot));
        for (size_t word = 0; word < grown.words; ++word) to[word] = slot[word];
      }
      budget_.give(old_pages.size());
    } else if (limit_ < capacity_ * 3 / 4) {
      limit_ = capacity_ * 3 / 4;
    } else {
      freeze();
    }
    return !frozen_;
  }

  /// Empties it for about `expected` keys, in memory that it already has: fresh pages would cost more than the keys.
  void reset(size_t expected) {
    size_ = 0;
    frozen_ = false;
    if (pages_.size() == 0) return;
    set_capacity(std::min(std::max(expected * 4, kLeastCapacity), (pages_.size() - kPadding) / slot_bytes()));
    std::memset(pages_.data(), 0, bytes_for(capacity_));
  }

 private:
  static constexpr size_t kLeastCapacity = 8;
  static constexpr size_t kMostCapacity = size_t{1} << 32;

  [[nodiscard]] size_t slot_bytes() const { return words_ * sizeof(uint64_t); }
  // A few slots past the end may be read.
  [[nodiscard]] size_t bytes_for(size_t capacity) const { return capacity * slot_bytes() + kPadding; }
  void set_capacity(size_t capacity) {
    capacity_ = capacity;
    limit_ = capacity / 2;
  }

  size_t words_;
  Budget& budget_;
  Pages pages_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  size_t limit_ = 0;
  bool frozen_ = false;
  std::array<uint64_t, 8> none_{};
};

}  // namespace bigset
