#pragma once

#include <string>
#include <thread>

#include "platform/context.h"
#include "sets/redis_connection.h"

namespace bigset {

/// A lease on a key, renewed while this lives. Another run takes it over as soon as the server sees this run's
/// connection close, or else when it expires.
class RedisLock {
 public:
  /// Waits for it.
  RedisLock(RedisConnection& redis, std::string key, Context& context);
  ~RedisLock();

  /// Throws if it was lost on the way.
  void release();

 private:
  /// Makes the lease last for `milliseconds` more, if it is `holder`'s. 0 ends it.
  bool set_lease(std::string_view holder, std::string_view milliseconds);

  RedisConnection& redis_;
  std::string key_;
  std::string holder_;
  std::jthread renewer_;
};

}  // namespace bigset
