// Highway 1.0.3's shared library spends 3 ms at load time calibrating a timer for its own benchmarks: most of the time
// of a small job. This definition takes the place of that function. Nothing here uses the result.
#include <hwy/nanobenchmark.h>

uint64_t hwy::platform::TimerResolution() { return 1; }
