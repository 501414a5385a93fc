#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "engine/stored_row.h"
#include "input/set_format.h"
#include "platform/context.h"

namespace bigset {

/// The keys that earlier runs printed. A run locks the set, looks its keys up, writes its output, and only then adds
/// the new ones. So a run that dies at any moment has added no key that it did not print.
class SeenSet {
 public:
  using TakeRow = std::function<void(const StoredRow&)>;

  virtual ~SeenSet() = default;

  /// The rank that puts keys in the order that this set wants them in; then they are in byte order.
  [[nodiscard]] virtual uint64_t rank(std::string_view key) const = 0;
  /// Waits for other runs. Returns the memory that the rest will take for such keys as `keys` describes.
  virtual size_t lock(const SetHeader& keys) = 0;
  /// Passes the row to `take_new`, at once or in a later call, if the set lacks its key.
  virtual void look_up(const StoredRow& row, const TakeRow& take_new) = 0;
  virtual void finish_looking_up(const TakeRow& take_new) = 0;
  /// Adds `keys` and unlocks. Calls `commit_output` before any of them counts as seen.
  virtual void add(RowFile keys, const std::function<void()>& commit_output) = 0;
};

/// `keys` says how this run's keys are made.
std::unique_ptr<SeenSet> open_seen_file(const std::string& path, const SetHeader& keys, Context& context);
std::unique_ptr<SeenSet> open_seen_redis(const std::string& url, const SetHeader& keys, Context& context);

}  // namespace bigset
