// Ranks records that are not in any file, and takes the results through a callback.
#include <bigset/bigset.h>

#include <iostream>
#include <utility>

int main() try {
  const std::vector<std::string_view> visits = {"ada /home", "bo /cart", "ada /cart", "cy /cart"};
  std::span<const std::string_view> unread = visits;

  bigset::Job job{.input = {.paths = {"visits"}, .key = {.fields = "2"}}};
  job.input.feeds["visits"] = [&] { return std::exchange(unread, {}); };
  job.output.on_row = [](const bigset::Row& row) { std::cout << row.key << ": " << row.count << '\n'; };
  bigset::top(job, 2);
} catch (const bigset::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
