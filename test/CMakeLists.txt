find_package(GTest REQUIRED)
configure_file(.clang-tidy .clang-tidy COPYONLY)  # For the generated units.
include(GoogleTest)
add_compile_options(-O0)  # The tests mostly wait.

file(GLOB fixtures CONFIGURE_DEPENDS ../java-fixtures/*.java)
file(GLOB api CONFIGURE_DEPENDS ../java-api/heapcensus/*.java)
set(javac ${JDK_HOME}/bin/javac --release 8 -encoding UTF-8 -Xlint:all,-options $<$<BOOL:${HEAPCENSUS_WERROR}>:-Werror>)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/fixtures/Shop.class
  COMMAND ${javac} -g -implicit:none -sourcepath ${PROJECT_SOURCE_DIR}/java-api
          -d ${PROJECT_BINARY_DIR}/fixtures ${fixtures}
  COMMAND ${javac} -g:none -implicit:none -sourcepath ${PROJECT_SOURCE_DIR}/java-api -cp ${PROJECT_BINARY_DIR}/fixtures
          -d ${PROJECT_BINARY_DIR}/stripped-fixtures ${PROJECT_SOURCE_DIR}/java-fixtures/Batch.java
  DEPENDS ${fixtures} ${api}
  COMMENT "Compiling the Java fixtures"
  COMMAND_EXPAND_LISTS)
file(GLOB servers CONFIGURE_DEPENDS ../java-fixtures/servers/*.java)
file(STRINGS ../java-fixtures/servers/jars.txt jars)
list(TRANSFORM jars REPLACE ".+" "/usr/share/java/\\0.jar")
string(JOIN ":" jars ${PROJECT_BINARY_DIR}/fixtures ${jars})
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/server-fixtures/Broker.class
  COMMAND ${JDK_HOME}/bin/javac -cp ${jars} -d ${PROJECT_BINARY_DIR}/server-fixtures ${servers}
  DEPENDS ${servers} ${PROJECT_BINARY_DIR}/fixtures/Shop.class
  COMMENT "Compiling the servers")
add_custom_target(fixtures DEPENDS ${PROJECT_BINARY_DIR}/server-fixtures/Broker.class)

add_library(test_process STATIC support/process.cc)
target_link_libraries(test_process PUBLIC heapcensus_tools)

heapcensus_sources(sources unit)
add_executable(unit_tests ${sources})
target_compile_definitions(unit_tests PRIVATE HEAPCENSUS_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(unit_tests PRIVATE test_process heapcensus_explore GTest::gmock_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 400)

add_library(test_java STATIC support/cgroup.cc support/full_pod.cc support/java_process.cc support/matrix.cc)
set_property(SOURCE support/matrix.cc PROPERTY
  COMPILE_DEFINITIONS HEAPCENSUS_BUILD_DIR="${PROJECT_BINARY_DIR}" HEAPCENSUS_JDK_HOME="${JDK_HOME}"
  HEAPCENSUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_java PUBLIC test_process)
add_dependencies(test_java fixtures)

heapcensus_add_agent(faulty_agent agents/faulty_agent.cc)
target_link_libraries(faulty_agent PRIVATE heapcensus_agent)

add_library(false_addresses MODULE agents/false_addresses.cc)
target_link_libraries(false_addresses PRIVATE heapcensus_core heapcensus_internal)
target_link_options(false_addresses PRIVATE ${HEAPCENSUS_ONLY_LIBC})

add_library(heap_iterators MODULE agents/heap_iterators.cc)
target_include_directories(heap_iterators SYSTEM PRIVATE ${JDK_INCLUDE_DIRS})
target_link_options(heap_iterators PRIVATE ${HEAPCENSUS_ONLY_LIBC})

add_library(recording_malloc MODULE agents/recording_malloc.cc)
target_include_directories(recording_malloc SYSTEM PRIVATE ${JDK_INCLUDE_DIRS})

heapcensus_sources(sources jvm)
add_executable(jvm_tests ${sources})
target_link_libraries(jvm_tests PRIVATE test_java GTest::gmock_main)
gtest_discover_tests(jvm_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
  PROPERTIES LABELS jvm TIMEOUT 400)

set(environment HEAPCENSUS_BUILD=${PROJECT_BINARY_DIR} HEAPCENSUS_JAVA=${JDK_HOME}/bin/java)
add_test(NAME Browser.page COMMAND node --test test/browser/page.test.mjs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME Browser.explore COMMAND node --test test/browser/explore.test.mjs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME Mcp.sdk COMMAND node --test test/mcp/mcp.test.mjs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME Package.tarball COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/install_test tarball)
add_test(NAME Package.kubernetes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/kubernetes_test)
set_tests_properties(Browser.page Browser.explore Mcp.sdk Package.tarball Package.kubernetes PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "${environment}" LABELS jvm TIMEOUT 400)

add_executable(soak soak/soak.cc)
set_target_properties(soak PROPERTIES OUTPUT_NAME run_soak)
target_link_libraries(soak  PRIVATE test_java)
