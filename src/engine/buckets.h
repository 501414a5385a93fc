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
  [[nodiscard]] size_t capacity() const { return limit_; }
  [[nodiscard]] size_t bytes_per_key() const { return bytes_for(1) / kMostPerBucket + 1; }
  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] bool has_room(size_t keys = 1) const { return size_ + keys <= limit_; }
  void count(size_t keys) { size_ += keys; }
  void freeze() {
    frozen_ = true;
    limit_ = 0;
  }

  /// Calls `visit(head, tail)` for each full slot.
  template <class Visitor>
  void for_each(Visitor visit) {
    if (size_ > 0) for_each_in(view(), visit);
  }

  /// The same for about `keys` of them, taken at random.
  template <class Visitor>
  void for_some(size_t keys, Visitor visit) {
    View some = view();
    some.count = std::min(some.count, some.count * keys / (size_ + 1) + 1);
    if (size_ > 0) for_each_in(some, visit);
  }

  /// Grows or fills further, or else freezes and returns false. `hash_of(head, tail)` places a slot anew.
  template <class HashOf>
  bool make_room(HashOf hash_of) {
    const size_t growth = bytes_for(count_) < kMiB / 2 ? 4 : 2;
    if (grow_to(std::max<size_t>(count_ * growth, 1), hash_of)) return true;
    // Longer probes cost less than spilling.
    limit_ = count_ * (kMostPerBucket + 1);
    if (!has_room()) freeze();
    return !frozen_;
  }

  /// Grows to hold `keys`, if the budget allows.
  template <class HashOf>
  void reserve(size_t keys, HashOf hash_of) {
    grow_to(keys / kMostPerBucket + 1, hash_of);
  }

  /// Sums up the hashes of a frozen table in a Bloom filter, which is small enough to stay in the cache.
  template <class HashOf>
  void summarise(HashOf hash_of) {
    const Summary filter = summary();
    for_each([&](uint64_t head, const uint64_t* tail) {
      const uint64_t hash = hash_of(head, tail);
      filter.word(hash) |= Summary::bits(hash);
    });
    summarised_ = true;
  }

  /// A word for each bucket. It uses only the top half of a hash, which is all that some tables keep.
  struct Summary {
    uint32_t* words;
    size_t count;

    [[nodiscard]] uint32_t& word(uint64_t hash) const { return words[Hasher::slot(hash, count)]; }
    static uint32_t bits(uint64_t hash) {
      return 1U << (hash >> 32) % 32 | 1U << (hash >> 37) % 32 | 1U << (hash >> 42) % 32;
    }
    [[nodiscard]] bool may_hold(uint64_t hash) const { return (bits(hash) & ~word(hash)) == 0; }
  };

  [[nodiscard]] bool summarised() const { return summarised_; }
  [[nodiscard]] Summary summary() { return {reinterpret_cast<uint32_t*>(view().at(count_)), count_}; }

  /// Empties it for about `expected` keys. It keeps the memory that it has, since fresh pages cost more than the keys,
  /// unless that is too little and `may_have` is clearly more.
  void reset(size_t expected, size_t may_have) {
    size_ = 0;
    frozen_ = summarised_ = false;
    const size_t wanted = std::min(bytes_for((expected + expected / 8) / kMostPerBucket + 1), may_have);
    if (pages_.size() < std::min(bytes_for(expected / kMostPerBucket), may_have / 8 * 7)) {
      budget_.give(std::exchange(pages_, Pages()).size());
      set_count(0);
      grow_to(std::max<size_t>(wanted / bytes_for(1), 1), [](uint64_t, const uint64_t*) { return 0; });
      return;
    }
    if (pages_.size() == 0) return;
    set_count(std::min(expected / (kMostPerBucket - 1) + 1, pages_.size() / bytes_for(1)));
    std::memset(pages_.data(), 0, bytes_for(count_));
  }

 private:
  // At this average one bucket in eight is full.
  static constexpr size_t kMostPerBucket = 5;
  static constexpr size_t kMostBuckets = size_t{1} << 30;

  template <class HashOf>
  bool grow_to(size_t count, HashOf hash_of) {
    if (count > kMostBuckets || !budget_.take(bytes_for(count))) return false;
    const View old = view();
    const Pages old_pages = std::exchange(pages_, Pages(bytes_for(count), Pages::Kind::huge));
    set_count(count);
    if (size_ > 0) move_slots(old, view(), hash_of);
    budget_.give(old_pages.size());
    return true;
  }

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

  [[nodiscard]] size_t bytes_for(size_t count) const {
    return count * (kSlots * (1 + tail_words_) * sizeof(uint64_t) + sizeof(*Summary::words));
  }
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
  bool summarised_ = false;
};

}  // namespace bigset
