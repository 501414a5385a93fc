// Prints the distinct lines of the files that it is given, inside 256 MiB.
#include <bigset/bigset.h>

#include <iostream>

int main(int argc, char** argv) try {
  bigset::Job job;
  job.input.paths.assign(argv + 1, argv + argc);
  job.resources.memory = 256 << 20;
  const bigset::Report report = bigset::uniq(job);
  std::cerr << report.written << " of " << report.records << " lines are distinct\n";
} catch (const bigset::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
