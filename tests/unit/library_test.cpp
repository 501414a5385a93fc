// What only a caller of the library can do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <latch>
#include <string>
#include <vector>

#include "bigset/bigset.h"

namespace bigset {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Texts = std::vector<std::string>;

void add_feed(Job& job, const std::string& name, Texts records, size_t batch = 2) {
  job.input.paths.push_back(name);
  job.input.feeds[name] = [records = std::move(records), batch, views = std::vector<std::string_view>(),
                           at = size_t{0}]() mutable {
    for (views.clear(); views.size() < batch && at < records.size();) views.emplace_back(records[at++]);
    return std::span<const std::string_view>(views);
  };
}

template <class Command>
Texts rows_of(Job job, Command command) {
  Texts rows;
  job.resources.memory = 32 << 20;
  job.output.on_row = [&](const Row& row) {
    rows.push_back(std::string(row.op != 0 ? 1 : 0, row.op).append(row.record));
  };
  command(job);
  return rows;
}

Texts distinct(const Job& job) {
  return rows_of(job, [](const Job& own) { uniq(own); });
}

Texts numbered(size_t count, size_t keys) {
  Texts records;
  while (records.size() < count) records.push_back("https://example.com/page/" + std::to_string(records.size() % keys));
  return records;
}

TEST(Library, FedRecordsAreTakenByteForByte) {
  const Texts records = {"\x1F\x8B\x08 is not gzip", "a\r", "a", "", std::string(700'000, 'x'), std::string("b\0c", 3)};
  Job job;
  add_feed(job, "first", records);
  add_feed(job, "again", records, 100);
  EXPECT_TRUE(distinct(job) == records);
}

TEST(Library, FeedsHaveFormatsAndKeys) {
  Job job;
  add_feed(job, "old.csv", {"id,note", "1,a", "2,b"});
  add_feed(job, "new.csv", {"id,note", "2,c", "3,d"});
  job.input.key.fields = "id";
  EXPECT_THAT(rows_of(job, [](const Job& own) { diff(own); }), ElementsAre("<1,a", "-2,b", "+2,c", ">3,d"));
}

TEST(Library, AFedRecordCannotHoldItsTerminator) {
  Job job;
  add_feed(job, "notes", {"a", "b", "two\nlines"});
  EXPECT_THAT([&] { distinct(job); }, ThrowsMessage<Error>(HasSubstr("notes:3: the record holds a line feed")));
  job.input.zero_terminated = true;
  EXPECT_THAT(distinct(job), ElementsAre("a", "b", "two\nlines"));
  job.input.paths.emplace_back("notes");
  EXPECT_THAT([&] { distinct(job); }, ThrowsMessage<Error>(HasSubstr("twice")));
}

TEST(Library, WhatACallbackThrowsReachesTheCaller) {
  Job job;
  add_feed(job, "many", numbered(300'000, 300'000), 1000);
  job.output.on_row = [rows = 0](const Row&) mutable {
    if (++rows == 250'000) throw std::range_error("enough");
  };
  EXPECT_THROW(uniq(job), std::range_error);

  job.output.on_row = [](const Row&) {};
  job.input.feeds["many"] = [feed = job.input.feeds["many"], batches = 0]() mutable {
    return ++batches < 20 ? feed() : throw std::domain_error("lost");
  };
  EXPECT_THROW(uniq(job), std::domain_error);
}

TEST(Library, AnEndlessJobShowsProgressAndCanBeCancelled) {
  const std::vector<std::string_view> batch(1000, "again");
  Progress progress;
  Job job{.input = {.paths = {"endless"}}, .progress = &progress};
  job.input.feeds["endless"] = [&] { return std::span(batch); };
  auto running = std::async(std::launch::async, [&] { distinct(job); });
  while (progress.done < 10'000'000) std::this_thread::yield();
  EXPECT_STREQ(progress.phase.load(), "reading");
  progress.cancel = true;
  EXPECT_THAT([&] { running.get(); }, ThrowsMessage<Error>(HasSubstr("cancelled")));
}

TEST(Library, TwoJobsSpillAtOnceInSilence) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < SIGRTMIN - 2; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  std::latch both_started(2);
  const auto run = [&](size_t keys) {
    Job job;
    add_feed(job, "urls", numbered(400'000, keys), 1000);
    both_started.arrive_and_wait();
    return rows_of(job, [](const Job& own) { EXPECT_GT(uniq(own).temp_bytes, 0U); }) == numbered(keys, keys);
  };
  auto other = std::async(std::launch::async, run, 350'000);
  const bool right = run(380'000) && other.get();
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(right);
  EXPECT_EQ(handlers(), before);
}

}  // namespace
}  // namespace bigset
