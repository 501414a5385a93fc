find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(bigset-tests ${test_sources})
# The tests' own code is not worth the time that full optimisation takes.
target_compile_options(bigset-tests PRIVATE -O1)
target_link_libraries(bigset-tests PRIVATE bigset bigset_internals GTest::gmock GTest::gtest_main)
# For unit/fault_injector.cpp.
foreach(call open open64 read pread pread64 write pwrite pwrite64 fsync linkat rename)
  target_link_options(bigset-tests PRIVATE LINKER:--wrap=${call})
endforeach()
gtest_discover_tests(bigset-tests DISCOVERY_MODE PRE_TEST)
