#include "sets/redis_connection.h"

#include <fmt/compile.h>
#include <pthread.h>

#include <csignal>

#include "platform/fail.h"

namespace bigset {
namespace {

// hiredis writes with write(2), so a closed connection would otherwise kill the process without a word.
class SigpipeBlock {
 public:
  SigpipeBlock() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  SigpipeBlock(const SigpipeBlock&) = delete;
  ~SigpipeBlock() {
    const timespec no_wait{};
    sigtimedwait(&sigpipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t sigpipe_{};
  sigset_t before_{};
};

std::string_view advice_for(std::string_view error) {
  if (error.starts_with("NOAUTH")) return "; put the password in REDISCLI_AUTH";
  if (error.starts_with("OOM")) return "; the server is full, so raise its maxmemory";
  if (error.starts_with("MOVED") || error.starts_with("ASK")) return "; Redis Cluster is not supported";
  return "";
}

RedisCommands only(RedisWords command) {
  RedisCommands commands;
  commands.start(command.size(), command);
  return commands;
}

}  // namespace

void RedisCommands::start(size_t count, RedisWords first) {
  bytes_ += fmt::format(FMT_COMPILE("*{}\r\n"), count);
  ++size_;
  add(first);
}

void RedisCommands::add(RedisWords words) {
  for (const std::string_view word : words) {
    fmt::format_to(std::back_inserter(bytes_), FMT_COMPILE("${}\r\n{}\r\n"), word.size(), word);
  }
}

RedisConnection::RedisConnection(const RedisUrl& url) : name_(fmt::format("Redis at {}:{}", url.host, url.port)) {
  constexpr timeval kConnectTimeout{10, 0};
  constexpr timeval kReplyTimeout{60, 0};
  context_.reset(redisConnectWithTimeout(url.host.c_str(), url.port, kConnectTimeout));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), kReplyTimeout) != REDIS_OK) {
    fail("cannot connect to {}: {}", name_, context_->errstr);
  }
  if (!url.password.empty() || !url.user.empty()) {
    // A server that does not know AUTH quotes its arguments in the error, so only the error's code is shown.
    const Reply reply = url.user.empty() ? try_run({"AUTH", url.password}) : try_run({"AUTH", url.user, url.password});
    if (reply->type == REDIS_REPLY_ERROR) {
      const std::string_view code = text_of(*reply).substr(0, text_of(*reply).find(' '));
      fail("{} refused the user name or password ({})", name_, code);
    }
  }
  if (url.database != 0) run({"SELECT", std::to_string(url.database)});
}

std::vector<RedisConnection::Reply> RedisConnection::exchange(const RedisCommands& commands) {
  const std::lock_guard lock(mutex_);
  const SigpipeBlock no_sigpipe;
  redisAppendFormattedCommand(context_.get(), commands.bytes().data(), commands.bytes().size());
  std::vector<Reply> replies;
  while (replies.size() < commands.size()) {
    void* reply = nullptr;
    if (context_->err != 0 || redisGetReply(context_.get(), &reply) != REDIS_OK) {
      fail("lost the connection to {}: {}; run the same input again", name_, context_->errstr);
    }
    replies.emplace_back(static_cast<redisReply*>(reply));
  }
  return replies;
}

RedisConnection::Reply RedisConnection::run(RedisWords command) { return std::move(run_all(only(command)).front()); }

RedisConnection::Reply RedisConnection::try_run(RedisWords command) {
  return std::move(exchange(only(command)).front());
}

std::vector<RedisConnection::Reply> RedisConnection::run_all(const RedisCommands& commands) {
  std::vector<Reply> replies = exchange(commands);
  for (const Reply& reply : replies) {
    if (reply->type == REDIS_REPLY_ERROR)
      fail("{} answered: {}{}", name_, text_of(*reply), advice_for(text_of(*reply)));
  }
  return replies;
}

}  // namespace bigset
