heapcensus_sources(sources .)
add_executable(heapcensus_cli ${sources})
set_target_properties(heapcensus_cli PROPERTIES OUTPUT_NAME heapcensus RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(heapcensus_cli PRIVATE heapcensus_tools)
# No copy relocations, which glibc 2.17 gets wrong when its loader is run by hand, as the check of the floor does.
target_compile_options(heapcensus_cli PRIVATE -fPIC)
target_link_options(heapcensus_cli PRIVATE ${HEAPCENSUS_ONLY_LIBC})

set(manual ${CMAKE_CURRENT_BINARY_DIR}/heapcensus.1)
add_custom_command(OUTPUT ${manual} COMMAND heapcensus_cli --manual > ${manual} DEPENDS heapcensus_cli)
add_custom_target(heapcensus_manual ALL DEPENDS ${manual})

install(TARGETS heapcensus_cli RUNTIME DESTINATION bin)
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES heapcensus.bash DESTINATION share/bash-completion/completions RENAME heapcensus)
