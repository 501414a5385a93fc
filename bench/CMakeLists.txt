find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

# The tests use the generator too.
add_executable(bigset-generate generate/main.cpp generate/shapes.cpp)
target_link_libraries(bigset-generate PRIVATE bigset_warnings CLI11::CLI11 fmt::fmt)

if(BIGSET_BUILD_BENCH)
  add_executable(bigset-read-only read_only.cpp)
  target_link_libraries(bigset-read-only PRIVATE bigset bigset_internals)

  add_executable(bigset-library library.cpp)
  target_link_libraries(bigset-library PRIVATE bigset bigset_warnings CLI11::CLI11 fmt::fmt)

  find_package(benchmark REQUIRED)
  add_executable(bigset-kernels kernels.cpp)
  target_link_libraries(bigset-kernels PRIVATE bigset bigset_internals benchmark::benchmark)

  add_executable(bigset-digest digest.cpp)
  target_link_libraries(bigset-digest PRIVATE bigset_warnings)
endif()
