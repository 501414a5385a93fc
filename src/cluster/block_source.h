#pragma once

#include <memory>
#include <span>
#include <string>

#include "cluster/block.h"
#include "keys/source.h"
#include "platform/context.h"

namespace bigset {

/// Some of a shard's blocks, as an input of the engine. Each is one batch.
class BlockSource final : public Source {
 public:
  /// `joined`: the rows' keys have `KeyForm::key_and_contents`.
  BlockSource(const BlockFile& file, std::span<const BlockFile::Entry> blocks, bool joined, Context& context);

  /// What a scan holds on all its threads.
  [[nodiscard]] size_t scan_memory() const;
  [[nodiscard]] uint64_t rows() const { return rows_; }

  std::unique_ptr<Scan> scan(bool any_order) override;
  [[nodiscard]] Reread reread() const override { return Reread::quickly; }
  [[nodiscard]] std::optional<uint64_t> size() const override { return plain_bytes_; }
  [[nodiscard]] size_t file_count() const override { return 1; }
  [[nodiscard]] const std::string& file_name(size_t /*file*/) const override { return name_; }
  [[nodiscard]] bool rewrites_records() const override { return false; }

 private:
  class BlockReader;

  const std::string name_ = "the shuffled data";
  const BlockFile& file_;
  std::span<const BlockFile::Entry> blocks_;
  bool joined_;
  Context& context_;
  uint64_t rows_ = 0;
  uint64_t plain_bytes_ = 0;
  size_t longest_ = 0;
};

}  // namespace bigset
