#include "sets/redis_lock.h"

#include <chrono>
#include <condition_variable>
#include <random>

#include "platform/fail.h"

namespace bigset {
namespace {

constexpr std::string_view kLeaseMilliseconds = "30000";
constexpr std::chrono::seconds kRenewEvery(5);
constexpr std::chrono::milliseconds kRetryEvery(10);

// A server that will not list its clients leaves the lease to expire.
bool is_gone(RedisConnection& redis, std::string_view holder) {
  const auto clients = redis.try_run({"CLIENT", "LIST", "ID", holder.substr(0, holder.find(' '))});
  return clients->type == REDIS_REPLY_STRING && clients->len == 0;
}

}  // namespace

RedisLock::RedisLock(RedisConnection& redis, std::string key, Context& context) : redis_(redis), key_(std::move(key)) {
  const auto id = redis.try_run({"CLIENT", "ID"});
  std::random_device random;
  holder_ = fmt::format("{} {:08x}{:08x}", id->type == REDIS_REPLY_INTEGER ? std::to_string(id->integer) : "unknown",
                        random(), random());
  context.begin_phase("waiting for the set", 0);
  while (redis.run({"SET", key_, holder_, "NX", "PX", kLeaseMilliseconds})->type == REDIS_REPLY_NIL) {
    const auto other = redis.run({"GET", key_});
    if (other->type == REDIS_REPLY_STRING && is_gone(redis, text_of(*other))) {
      set_lease(text_of(*other), "0");
    } else {
      context.advance(0);
      std::this_thread::sleep_for(kRetryEvery);
    }
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    try {
      while (!never.wait_for(lock, stop, kRenewEvery, [&] { return stop.stop_requested(); }))
        set_lease(holder_, kLeaseMilliseconds);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run meets the same fault in `release`
    }
  });
}

RedisLock::~RedisLock() {
  try {
    if (renewer_.joinable()) release();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run is failing already, and the lease ends by itself
  }
}

bool RedisLock::set_lease(std::string_view holder, std::string_view milliseconds) {
  constexpr std::string_view kScript =
      "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end return 0";
  return redis_.run({"EVAL", kScript, "1", key_, holder, milliseconds})->integer == 1;
}

void RedisLock::release() {
  renewer_ = {};
  if (!set_lease(holder_, "0")) {
    fail("this run lost its lock on {}, so another may have printed some of the same keys; none was lost",
         redis_.name());
  }
}

}  // namespace bigset
