// The two tables that map a key to its payload: some words, zero at first. Both are driven by `Shard` through a
// `Probe`, which holds what a hot loop needs in registers.
#pragma once

#include <cstdint>
#include <cstring>

#include "engine/budget.h"
#include "engine/hasher.h"
#include "engine/slots.h"

namespace bigset {

/// Packed keys, which sit in their slot before the payload.
template <KeyKind kKind>
class PackedTable {
  static constexpr unsigned kKeyWords = kKind == KeyKind::word ? 1 : 2;

 public:
  PackedTable(unsigned payload_words, Budget& budget) : slots(kKeyWords + payload_words, budget) {}

  class Probe {
   public:
    Probe(PackedTable& table, const Hasher& hasher) : table_(table), hasher_(hasher), view_(table.slots.view()) {}

    void prefetch_far(uint64_t hash) const { __builtin_prefetch(view_.home(hash)); }
    void prefetch_near(uint64_t /*hash*/) const {}

    /// Sets `payload` if the key is there.
    bool find(uint64_t low, uint64_t high, uint64_t hash, uint64_t*& payload) {
      for (slot_ = view_.home(hash);; slot_ = view_.next(slot_)) {
        payload = slot_ + kKeyWords;
        if (slot_[0] == low && (kKeyWords == 1 || slot_[1] == high)) return true;
        if (slot_[0] == 0) return false;
      }
    }

    /// Adds the key that `find` just missed, unless the table is frozen.
    bool insert(uint64_t low, uint64_t high, uint64_t hash, uint64_t*& payload) {
      if (!table_.slots.has_room()) [[unlikely]] {
        if (table_.slots.frozen() || !table_.make_room(hasher_)) return false;
        view_ = table_.slots.view();
        slot_ = view_.first_empty(hash);
      }
      table_.slots.count_one();
      slot_[0] = low;
      if constexpr (kKeyWords == 2) slot_[1] = high;
      payload = slot_ + kKeyWords;
      return true;
    }

   private:
    PackedTable& table_;
    const Hasher& hasher_;
    Slots::View view_;
    uint64_t* slot_ = nullptr;
  };

  /// Calls `visit(key, payload)`.
  template <class Visitor>
  void for_each(Visitor visit) {
    if (slots.size() == 0) return;
    const Slots::View view = slots.view();
    for (const uint64_t* slot = view.begin; slot != view.end; slot += view.words) {
      if (*slot != 0) visit(key_of(slot), slot + kKeyWords);
    }
  }

  void reset(size_t expected) { slots.reset(expected); }

  Slots slots;

 private:
  static PackedKey key_of(const uint64_t* slot) { return {kKind, slot[0], kKeyWords == 2 ? slot[1] : 0}; }

  [[gnu::noinline]] bool make_room(const Hasher hasher) {
    return slots.make_room([&](const uint64_t* slot) { return hasher(key_of(slot)); });
  }
};

/// Keys of any length. A slot holds the top half of the hash and the place of an entry in an arena, counted in words
/// from 1. An entry is the payload, the key's size as 4 bytes, and the key.
class BytesTable {
 public:
  BytesTable(unsigned payload_words, Budget& budget, size_t most_arena_bytes)
      : slots(1, budget), payload_words_(payload_words), budget_(budget), most_arena_bytes_(most_arena_bytes) {}
  ~BytesTable() { budget_.give(charged_); }

  class Probe {
   public:
    Probe(BytesTable& table, const Hasher& /*hasher*/)
        : table_(table), view_(table.slots.view()), arena_(table.arena()), payload_words_(table.payload_words_) {}

    void prefetch_far(uint64_t hash) const { __builtin_prefetch(view_.home(hash)); }
    /// Fetches the likely entry, without a branch that could be mispredicted.
    void prefetch_near(uint64_t hash) const {
      const uint64_t* slot = view_.home(hash);
      uint32_t place = 0;
      for (int i = 0; i < 4; ++i) place |= same_tag(slot[i], hash) ? static_cast<uint32_t>(slot[i]) : 0;
      const uintptr_t entry = reinterpret_cast<uintptr_t>(arena_) + uintptr_t{place} * sizeof(uint64_t);
      __builtin_prefetch(std::bit_cast<const void*>(entry));
      __builtin_prefetch(std::bit_cast<const void*>(entry + 64));
    }

    bool find(uint64_t low, uint64_t high, uint64_t hash, uint64_t*& payload) {
      for (slot_ = view_.home(hash); *slot_ != 0; slot_ = view_.next(slot_)) {
        if (!same_tag(*slot_, hash)) continue;
        payload = arena_ + static_cast<uint32_t>(*slot_);
        if (key_after(payload + payload_words_) == PackedKey{KeyKind::bytes, low, high}.bytes()) return true;
      }
      return false;
    }

    bool insert(uint64_t low, uint64_t high, uint64_t hash, uint64_t*& payload) {
      const size_t place = table_.used_words_;
      const size_t end = place + table_.entry_words(high);
      if (!table_.slots.has_room() || end * sizeof(uint64_t) + kPadding > table_.charged_) [[unlikely]] {
        if (table_.slots.frozen() || !table_.make_room(end * sizeof(uint64_t) + kPadding)) return false;
        view_ = table_.slots.view();
        arena_ = table_.arena();
        slot_ = view_.first_empty(hash);
      }
      table_.slots.count_one();
      table_.used_words_ = end;
      *slot_ = (hash & kTagBits) | place;
      payload = arena_ + place;
      payload[0] = payload[1] = payload[2] = 0;
      char* at = store(reinterpret_cast<char*>(payload + payload_words_), static_cast<uint32_t>(high));
      copy_padded(at, PackedKey{KeyKind::bytes, low, high}.bytes());
      return true;
    }

   private:
    static bool same_tag(uint64_t slot, uint64_t hash) { return ((slot ^ hash) & kTagBits) == 0; }

    BytesTable& table_;
    Slots::View view_;
    uint64_t* arena_;
    size_t payload_words_;
    uint64_t* slot_ = nullptr;
  };

  template <class Visitor>
  void for_each(Visitor visit) {
    for (size_t place = 1; place < used_words_;) {
      const std::string_view key = key_after(arena() + place + payload_words_);
      visit(PackedKey{KeyKind::bytes, std::bit_cast<uint64_t>(key.data()), key.size()}, arena() + place);
      place += entry_words(key.size());
    }
  }

  void reset(size_t expected) {
    slots.reset(expected);
    used_words_ = 1;
  }

  Slots slots;

 private:
  static constexpr uint64_t kTagBits = 0xFFFFFFFF00000000;

  static std::string_view key_after(const uint64_t* payload_end) {
    return {reinterpret_cast<const char*>(payload_end) + sizeof(uint32_t), load<uint32_t>(payload_end)};
  }
  [[nodiscard]] size_t entry_words(size_t key_size) const {
    return payload_words_ + (sizeof(uint32_t) + key_size + 7) / 8;
  }
  [[nodiscard]] uint64_t* arena() const { return reinterpret_cast<uint64_t*>(arena_.data()); }

  [[gnu::noinline]] bool make_room(size_t arena_bytes) {
    if (!slots.has_room() && !slots.make_room([](const uint64_t* slot) { return *slot; })) return false;
    if (arena_bytes <= charged_) return true;
    // The arena is mapped whole, and paid for in the steps by which it becomes resident.
    const bool huge = most_arena_bytes_ >= 32 * kMiB;
    const size_t step = huge ? 2 * kMiB : std::min(4 * kKiB, most_arena_bytes_ / 8);
    const size_t wanted = (arena_bytes + step - 1) / step * step;
    if (wanted > most_arena_bytes_ || !budget_.take(wanted - charged_)) {
      slots.freeze();
      return false;
    }
    charged_ = wanted;
    if (arena_.size() == 0) arena_ = Pages(most_arena_bytes_, huge ? Pages::Kind::huge : Pages::Kind::small);
    return true;
  }

  size_t payload_words_;
  Budget& budget_;
  size_t most_arena_bytes_;
  Pages arena_;
  size_t charged_ = 0;
  size_t used_words_ = 1;
};

}  // namespace bigset
