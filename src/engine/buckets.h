#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "engine/budget.h"
#include "engine/hasher.h"
#include "platform/buffer.h"
#include "platform/tuning.h"

namespace bigset {

/// The array of a hash table. A bucket is one cache line of eight heads, which one vector instruction compares, and
/// then a tail of some words for each. It fills from the front; a head of 0 is empty; a full bucket runs on to the
/// next. Once it has refused a key it is frozen and takes no more, so no key is ever both in a table and in its
/// overflow.
class Buckets {
 public:
  static constexpr size_t kSlots = 8;

  Buckets(unsigned tail_words, Budget& budget) : tail_words_(tail_words), budget_(budget) {}
  Buckets(const Buckets&) = delete;
  ~Buckets() { budget_.give(pages_.size()); }

  /// A copy for a hot loop to keep in registers. It is stale after `make_room`.
  struct View {
    uint64_t* begin;
    size_t count;
    size_t tail_words;

    [[nodiscard]] size_t bucket_words() const { return kSlots * (1 + tail_words); }
    [[nodiscard]] uint64_t* at(size_t index) const { return begin + index * bucket_words(); }
    [[nodiscard]] uint64_t* home(uint64_t hash) const { return at(Hasher::slot(hash, count)); }
    [[nodiscard]] uint64_t* next(uint64_t* bucket) const {
      return bucket + bucket_words() == at(count) ? begin : bucket + bucket_words();
    }
    /// That of slot `kSlots` is the next bucket.
    [[nodiscard]] uint64_t* tail(uint64_t* bucket, size_t slot) const { return bucket + kSlots + slot * tail_words; }
  };

  [[nodiscard]] View view() {
    if (count_ == 0) return {none_.data(), 1, tail_words_};
    return {reinterpret_cast<uint64_t*>(pages_.data()), count_, tail_words_};
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] bool has_room() const { return size_ < limit_; }
  void count_one() { ++size_; }
  void freeze() {
    frozen_ = true;
    limit_ = 0;
  }

  /// Calls `visit(head, tail)` for each full slot.
  template <class Visitor>
  void for_each(Visitor visit) {
    if (size_ > 0) for_each_in(view(), visit);
  }

  /// Grows, or else freezes and returns false. `hash_of(head, tail)` places a slot anew.
  template <class HashOf>
  bool make_room(HashOf hash_of) {
    const size_t growth = bytes_for(count_) < kMiB ? 4 : 2;
    const size_t count = std::max<size_t>(count_ * growth, 1);
    if (count > kMostBuckets || !budget_.take(bytes_for(count))) {
      freeze();
      return false;
    }
    const View old = view();
    const Pages old_pages = std::exchange(pages_, Pages(bytes_for(count), Pages::Kind::huge));
    set_count(count);
    if (size_ > 0) move_slots(old, view(), hash_of);
    budget_.give(old_pages.size());
    return true;
  }

  /// Empties it for about `expected` keys, in memory that it already has: fresh pages would cost more than the keys.
  void reset(size_t expected) {
    size_ = 0;
    frozen_ = false;
    if (pages_.size() == 0) return;
    set_count(std::min(expected / (kMostPerBucket - 1) + 1, pages_.size() / bytes_for(1)));
    std::memset(pages_.data(), 0, bytes_for(count_));
  }

 private:
  // At this average one bucket in eight is full.
  static constexpr size_t kMostPerBucket = 5;
  static constexpr size_t kMostBuckets = size_t{1} << 30;

  template <class Visitor>
  static void for_each_in(const View view, Visitor visit) {
    // Listing the full slots of many buckets first spares a mispredicted branch for each.
    constexpr size_t kStep = 64;
    std::array<uint16_t, kStep * kSlots + 1> full{};
    for (size_t first = 0; first < view.count; first += kStep) {
      size_t listed = 0;
      for (size_t bucket = 0; bucket < std::min(kStep, view.count - first); ++bucket) {
        const uint64_t* heads = view.at(first + bucket);
        for (size_t slot = 0; slot < kSlots; ++slot) {
          full[listed] = bucket * kSlots + slot;
          listed += heads[slot] != 0;
        }
      }
      for (size_t i = 0; i < listed; ++i) {
        uint64_t* bucket = view.at(first + full[i] / kSlots);
        visit(bucket[full[i] % kSlots], view.tail(bucket, full[i] % kSlots));
      }
    }
  }

  template <class HashOf>
  static void move_slots(const View from, const View to, HashOf hash_of) {
    const Padded<uint8_t> filled(to.count);
    for_each_in(from, [to, hash_of, filled = filled.data()](uint64_t head, const uint64_t* tail) {
      size_t index = Hasher::slot(hash_of(head, tail), to.count);
      while (filled[index] == kSlots) index = index + 1 == to.count ? 0 : index + 1;
      const size_t slot = filled[index]++;
      to.at(index)[slot] = head;
      for (size_t word = 0; word < to.tail_words; ++word) to.tail(to.at(index), slot)[word] = tail[word];
    });
  }

  [[nodiscard]] size_t bytes_for(size_t count) const { return count * kSlots * (1 + tail_words_) * sizeof(uint64_t); }
  void set_count(size_t count) {
    count_ = count;
    limit_ = count * kMostPerBucket;
  }

  alignas(64) std::array<uint64_t, kSlots> none_{};
  size_t tail_words_;
  Budget& budget_;
  Pages pages_;
  size_t count_ = 0;
  size_t size_ = 0;
  size_t limit_ = 0;
  bool frozen_ = false;
};

}  // namespace bigset
