#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "keys/source.h"
#include "platform/buffer.h"

namespace bigset {

/// Some records of an input, kept in memory with their keys, as an input of their own.
class RecordList final : public Source {
 public:
  /// Keys will be added in `form`. It takes at most `memory`.
  RecordList(KeyForm form, size_t memory, size_t batch_records);

  /// False if there is no room.
  bool add(const Batch& batch, std::span<const uint32_t> rows);
  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] size_t memory() const { return used_ + count_ * sizeof(Entry); }

  std::unique_ptr<Scan> scan(bool any_order) override;
  [[nodiscard]] Reread reread() const override { return Reread::quickly; }
  [[nodiscard]] std::optional<uint64_t> size() const override { return used_; }
  [[nodiscard]] size_t file_count() const override { return 1; }
  [[nodiscard]] const std::string& file_name(size_t /*file*/) const override { return name_; }
  [[nodiscard]] bool rewrites_records() const override { return false; }

 private:
  class ListReader;

  struct Entry {
    std::string_view record;
    std::string_view key;
    RecordState state;
  };

  std::string_view keep(std::string_view text);

  const std::string name_ = "records in memory";
  KeyForm form_;
  size_t batch_records_;
  Buffer texts_;
  Padded<Entry> entries_;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace bigset
