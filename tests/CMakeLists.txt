find_package(GTest REQUIRED)
include(GoogleTest)

add_library(bigset-fuzz-targets OBJECT fuzz/text.cpp fuzz/binary.cpp)
target_link_libraries(bigset-fuzz-targets PUBLIC bigset bigset_internals)
add_library(bigset-fuzz-main OBJECT fuzz/main.cpp)
target_link_libraries(bigset-fuzz-main PRIVATE bigset_warnings)
if(BIGSET_SANITIZE MATCHES fuzzer)
  add_executable(bigset-fuzz)
  target_link_libraries(bigset-fuzz PRIVATE bigset-fuzz-main bigset-fuzz-targets -fsanitize=fuzzer)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(bigset-tests ${test_sources})
# The tests' own code is not worth the time that optimising it takes.
target_compile_options(bigset-tests PRIVATE -O0)
target_link_libraries(bigset-tests PRIVATE bigset-fuzz-targets GTest::gmock GTest::gtest_main)
target_precompile_headers(bigset-tests PRIVATE ${bigset_common_headers} <gmock/gmock.h> <random>)
# For unit/fault_injector.cpp.
foreach(call open open64 read pread pread64 write pwrite pwrite64 fsync linkat rename)
  target_link_options(bigset-tests PRIVATE LINKER:--wrap=${call})
endforeach()
gtest_discover_tests(bigset-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
