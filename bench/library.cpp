// Runs a job as a program that links the library would, and prints what the command line prints.
#include <bigset/bigset.h>
#include <fmt/compile.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

namespace {

// What a caller might do with each row: gather some, and write them.
class RowWriter {
 public:
  RowWriter(bool keys, bool counts) : keys_(keys), counts_(counts) {}

  void add(const bigset::Row& row) {
    if (row.op != 0) text_.append({row.op, ' '});
    if (counts_) text_ += fmt::format(FMT_COMPILE("{}\t"), row.count);
    text_ += keys_ || counts_ ? row.key : row.record;
    text_ += '\n';
    if (text_.size() > 65536) flush();
  }

  void flush() {
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    text_.clear();
  }

 private:
  bool keys_;
  bool counts_;
  std::string text_;
};

}  // namespace

int main(int argc, char** argv) try {
  using bigset::Job;
  const std::map<std::string, std::function<bigset::Report(const Job&)>> commands{
      {"uniq", [](const Job& job) { return bigset::uniq(job); }},
      {"common", [](const Job& job) { return bigset::common(job); }},
      {"diff", [](const Job& job) { return bigset::diff(job); }},
      {"top", [](const Job& job) { return bigset::top(job); }},
  };
  Job job;
  std::string command;
  bool by_callback = false;
  CLI::App parser;
  parser.add_option("command", command)->required()->check(CLI::IsMember(commands));
  parser.add_option("inputs", job.input.paths);
  parser.add_option("-k", job.input.key.fields);
  parser.add_option("-d", job.input.separator);
  parser.add_option("-m", job.resources.memory)->transform(CLI::AsSizeValue(false));
  parser.add_flag("--keys", job.output.keys);
  parser.add_flag("--callback", by_callback, "Take the results through on_row");
  CLI11_PARSE(parser, argc, argv);

  RowWriter writer(job.output.keys, command == "top");
  if (by_callback) job.output.on_row = [&](const bigset::Row& row) { writer.add(row); };
  const bigset::Report report = commands.at(command)(job);
  writer.flush();
  return report.diff && report.written > 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
