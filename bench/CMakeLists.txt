heapcensus_sources(sources .)
add_executable(benchmark ${sources})
target_compile_definitions(benchmark PRIVATE HEAPCENSUS_BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(benchmark PRIVATE test_java)
