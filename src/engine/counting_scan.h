#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "keys/source.h"

namespace bigset {

/// A scan of what was checked when it was first read. Its readers never wait, and share only a count of claimed blocks.
class CountingScan final : public Scan {
 public:
  using MakeReader = std::function<std::unique_ptr<Reader>(std::atomic<uint64_t>& claimed)>;

  explicit CountingScan(MakeReader make_reader) : make_reader_(std::move(make_reader)) {}

  std::unique_ptr<Reader> reader() override { return make_reader_(claimed_); }
  void cancel() override {}
  void finish() override {}

 private:
  MakeReader make_reader_;
  std::atomic<uint64_t> claimed_ = 0;
};

}  // namespace bigset
