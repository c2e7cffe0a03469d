heapcensus_sources(sources .)
add_executable(benchmark ${sources})
set_property(SOURCE benchmark.cc PROPERTY COMPILE_DEFINITIONS HEAPCENSUS_BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(benchmark PRIVATE test_java)
