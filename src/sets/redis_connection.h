#pragma once

#include <hiredis/hiredis.h>

#include <initializer_list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sets/redis_url.h"

namespace bigset {

using RedisCommand = std::vector<std::string_view>;

/// A connection that never retries: a command whose reply was lost may have run. Thread-safe.
class RedisConnection {
 public:
  struct FreeReply {
    void operator()(redisReply* reply) const { freeReplyObject(reply); }
  };
  using Reply = std::unique_ptr<redisReply, FreeReply>;

  /// Logs in, and selects the database.
  explicit RedisConnection(const RedisUrl& url);

  /// Sends all the commands before reading any reply. Throws if any reply is an error.
  std::vector<Reply> run_all(std::span<const RedisCommand> commands);
  Reply run(const RedisCommand& command) { return std::move(run_all({&command, 1}).front()); }
  /// The reply may be an error.
  Reply try_run(const RedisCommand& command) { return std::move(exchange({&command, 1}).front()); }

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::vector<Reply> exchange(std::span<const RedisCommand> commands);

  std::string name_;
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
  std::mutex mutex_;
};

inline std::string_view text_of(const redisReply& reply) { return {reply.str, reply.len}; }

}  // namespace bigset
