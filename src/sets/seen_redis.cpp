// `--seen` with a Redis server. docs/saved-sets.md has the layout of its keys, whose version 1 never changes.
#include <deque>
#include <optional>

#include "engine/hasher.h"
#include "engine/packing.h"
#include "platform/fail.h"
#include "sets/redis_connection.h"
#include "sets/redis_lock.h"
#include "sets/seen_set.h"

namespace bigset {
namespace {

constexpr int kLayoutVersion = 1;
// With the bit that follows them, these make a string that just fits an 8 KiB allocation.
constexpr uint64_t kIdsPerBitmap = 65'000;
constexpr std::string_view kEndBit = "65000";
constexpr uint64_t kSets = 256;
// A row's rank is its bitmap's number, or this plus its set's.
constexpr uint64_t kFirstSetRank = uint64_t{1} << 20;

// Enough to hide the round trip, and little enough not to hold up the server's other clients.
constexpr size_t kBatchRows = 4096;
constexpr size_t kBatchBytes = 256 * kKiB;

class SeenRedis : public SeenSet {
 public:
  SeenRedis(RedisUrl url, const SetHeader& keys, Context& context)
      : url_(std::move(url)), keys_(keys), prefix_(fmt::format("bigset:{}:", url_.set)), context_(context) {
    // A fault shows before the input is read. The server might close a connection that sat idle meanwhile.
    connect();
    redis_.reset();
  }

  [[nodiscard]] uint64_t rank(std::string_view key) const override {
    const uint64_t id = id_of(key);
    return id <= UINT32_MAX ? id / kIdsPerBitmap : kFirstSetRank + XXH3_64bits(key.data(), key.size()) % kSets;
  }

  size_t lock(const SetHeader& keys) override {
    bytes_ = Buffer(kBatchBytes + keys.longest_key);
    connect();
    lock_.emplace(*redis_, prefix_ + "lock", context_);
    // hiredis makes two copies of a command, in buffers that grow by doubling.
    return 5 * bytes_.size() + kMiB;
  }

  void look_up(const StoredRow& row, const TakeRow& take_new) override {
    if (hold(row)) finish_looking_up(take_new);
  }

  void finish_looking_up(const TakeRow& take_new) override {
    auto row = rows_.begin();
    for (const auto& reply : send(false)) {
      for (const redisReply* answer : std::span(reply->element, reply->elements)) {
        if (row == rows_.end() || answer->type != REDIS_REPLY_INTEGER) fail_reply();
        if (answer->integer == 0) take_new(*row);
        ++row;
      }
    }
    if (row != rows_.end()) fail_reply();
    clear();
  }

  void add(RowFile keys, const std::function<void()>& commit_output) override {
    commit_output();
    context_.begin_phase("saving", keys.stream.size());
    RowFileReader reader(std::move(keys), context_.tuning.spill_buffer_bytes);
    for (StoredRow row; reader.next(row);) {
      context_.advance(reader.encoded().size());
      if (!hold(row)) continue;
      send(true);
      clear();
    }
    send(true);
    lock_->release();
  }

 private:
  void connect() {
    redis_.emplace(url_);
    check_server();
    check_format(url_.set, keys_);
  }

  void check_server() {
    const auto reply = redis_->run({"INFO"});
    const std::string_view info = text_of(*reply);
    if (info.find("\nmaxmemory_policy:allkeys") != std::string_view::npos) {
      fail("{} may evict the set, and forget what was seen; set its maxmemory-policy to noeviction", redis_->name());
    }
    if (info.find("\ncluster_enabled:1") != std::string_view::npos) {
      fail("{} is part of a Redis Cluster, which is not supported; use a single server", redis_->name());
    }
  }

  void check_format(const std::string& set, const SetHeader& keys) {
    const std::string key = prefix_ + "format";
    redis_->run({"SET", key,
                 fmt::format("{}{}{}", kLayoutVersion, keys.fold_case ? " fold" : "", keys.trim ? " trim" : ""), "NX"});
    const auto reply = redis_->run({"GET", key});
    const std::string_view format = text_of(*reply);
    const std::string name = fmt::format("the set '{}' in {}", set, redis_->name());
    if (const auto version = format.substr(0, format.find(' ')); version != std::to_string(kLayoutVersion)) {
      fail("{} has layout version {}, and this bigset knows version {}; use a newer one", name, version,
           kLayoutVersion);
    }
    const SetHeader stored{format.find(" fold") != std::string_view::npos,
                           format.find(" trim") != std::string_view::npos};
    stored.must_match(keys.fold_case, keys.trim, name);
  }

  [[noreturn]] void fail_reply() const { fail("{} gave a reply of an unexpected form", redis_->name()); }

  // Adds the row to the batch, and returns whether that is now full.
  bool hold(StoredRow row) {
    char* at = bytes_.data() + used_;
    used_ += row.key.copy(at, row.key.size());
    row.key = {at, row.key.size()};
    rows_.push_back(row);
    return rows_.size() == kBatchRows || used_ >= kBatchBytes;
  }

  void clear() {
    rows_.clear();
    used_ = 0;
  }

  // One command for each run of rows in the same bitmap or set.
  std::vector<RedisConnection::Reply> send(bool adds) {
    std::deque<std::string> words;
    std::vector<RedisCommand> commands;
    std::optional<uint64_t> rank;
    for (const StoredRow& row : rows_) {
      const bool starts_command = std::exchange(rank, row.rank) != row.rank;
      if (row.rank >= kFirstSetRank) {
        if (starts_command) {
          commands.push_back({adds ? "SADD" : "SMISMEMBER",
                              words.emplace_back(fmt::format("{}keys:{}", prefix_, row.rank - kFirstSetRank))});
        }
        commands.back().push_back(row.key);
        continue;
      }
      if (starts_command) {
        commands.push_back({"BITFIELD", words.emplace_back(fmt::format("{}ids:{}", prefix_, row.rank))});
        // A bitmap that is made at its full size never grows, which would double it.
        if (adds) commands.back().insert(commands.back().end(), {"SET", "u1", kEndBit, "0"});
      }
      const std::string_view bit = words.emplace_back(std::to_string(id_of(row.key) % kIdsPerBitmap));
      commands.back().insert(commands.back().end(), {adds ? "SET" : "GET", "u1", bit});
      if (adds) commands.back().emplace_back("1");
    }
    return redis_->run_all(commands);
  }

  RedisUrl url_;
  SetHeader keys_;
  std::string prefix_;
  Context& context_;
  std::optional<RedisConnection> redis_;
  std::optional<RedisLock> lock_;
  std::vector<StoredRow> rows_;
  Buffer bytes_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<SeenSet> open_seen_redis(const std::string& url, const SetHeader& keys, Context& context) {
  return std::make_unique<SeenRedis>(RedisUrl::parse(url), keys, context);
}

}  // namespace bigset
