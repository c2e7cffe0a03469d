cmake_minimum_required(VERSION 3.21)
project(heapcensus VERSION 0.4.0 LANGUAGES CXX DESCRIPTION "What fills a JVM's heap, and who holds it")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HEAPCENSUS_TOOLS "Build and install the command line, the jar and the packages" ${PROJECT_IS_TOP_LEVEL})
option(HEAPCENSUS_TESTS "Build the tests, the example and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(HEAPCENSUS_WERROR "Treat compiler warnings as errors" OFF)
set(HEAPCENSUS_SANITIZE "" CACHE STRING "Sanitizers for the tests that need no JVM, as -fsanitize names them")
option(HEAPCENSUS_FUZZ "Build the fuzzers with libFuzzer; needs Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The build type Quick is for the demo, and for trying a change.
set(CMAKE_CXX_FLAGS_QUICK "-Og -DNDEBUG")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -ffunction-sections -fdata-sections)
if(HEAPCENSUS_WERROR)
  add_compile_options(-Werror)
endif()
if(HEAPCENSUS_FUZZ)
  set(HEAPCENSUS_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(HEAPCENSUS_SANITIZE)
  add_compile_options(-fsanitize=${HEAPCENSUS_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HEAPCENSUS_SANITIZE})
endif()

find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_path(UTF8CPP_INCLUDE_DIR utf8cpp/utf8.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
include(cmake/Jdk.cmake)

# What the project's own targets compile with.
add_library(heapcensus_internal INTERFACE)
target_include_directories(heapcensus_internal INTERFACE include src .)
target_include_directories(heapcensus_internal SYSTEM INTERFACE ${UTF8CPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(heapcensus_internal INTERFACE HEAPCENSUS_VERSION="${PROJECT_VERSION}")
target_link_libraries(heapcensus_internal INTERFACE
  nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
if(fmt_VERSION_MAJOR EQUAL 9)
  set(fmt_source cmake/fmt_once.cc)
  target_include_directories(heapcensus_internal SYSTEM INTERFACE
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(heapcensus_internal INTERFACE fmt::fmt-header-only)
endif()

# Sets `variable` to one generated source for each folder, which includes the folder's own. Compiling the standard
# headers, fmt and the JSON library takes longer than most of our files do, so a folder pays for that once. The
# name UnifiedSource tells Clang's analyser to look into the included files.
function(heapcensus_sources variable)
  set(units)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE includes CONFIGURE_DEPENDS ${folder}/*.cc)
    list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
    string(JOIN "" includes ${includes})
    string(MAKE_C_IDENTIFIER ${folder} name)
    file(CONFIGURE OUTPUT UnifiedSource-${name}.cc CONTENT "@includes@" @ONLY)
    list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource-${name}.cc)
  endforeach()
  set(${variable} ${units} PARENT_SCOPE)
endfunction()

# The layers that know no JVM.
heapcensus_sources(sources src/base src/system src/request src/graph src/analysis src/native src/wording src/steps src/report src/output
  src/control src/driver src/helper)
include(cmake/PageAssets.cmake)
add_library(heapcensus_portable STATIC ${sources} ${PAGE_ASSETS_SOURCE} ${fmt_source})
target_link_libraries(heapcensus_portable PRIVATE $<BUILD_INTERFACE:heapcensus_internal>)

# The rest that knows no JVM, and that embedders do not get, so they need no zlib.
heapcensus_sources(sources src/gzip src/hprof/reader src/hprof/writer agent/core agent/requests)
add_library(heapcensus_tools STATIC ${sources})
target_link_libraries(heapcensus_tools PUBLIC heapcensus_portable heapcensus_internal)
find_library(HEAPCENSUS_ZLIB libz.a)
find_path(HEAPCENSUS_ZLIB_HEADERS zlib.h)
if(HEAPCENSUS_TOOLS OR HEAPCENSUS_TESTS OR (HEAPCENSUS_ZLIB AND HEAPCENSUS_ZLIB_HEADERS))
  target_include_directories(heapcensus_tools SYSTEM PRIVATE ${HEAPCENSUS_ZLIB_HEADERS})
  target_compile_definitions(heapcensus_tools PRIVATE ZLIB_CONST)
  target_link_libraries(heapcensus_tools PRIVATE ${HEAPCENSUS_ZLIB})
endif()

# What embedders link.
heapcensus_sources(sources src/jvmti src/hotspot src/engines src/census)
add_library(heapcensus_core STATIC ${sources})
add_library(heapcensus::core ALIAS heapcensus_core)
target_compile_features(heapcensus_core PUBLIC cxx_std_20)
target_include_directories(heapcensus_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(heapcensus_core SYSTEM PUBLIC "$<BUILD_INTERFACE:${JDK_INCLUDE_DIRS}>")
target_link_libraries(heapcensus_core PRIVATE
  heapcensus_portable $<BUILD_INTERFACE:heapcensus_internal> Threads::Threads ${CMAKE_DL_LIBS})

heapcensus_sources(sources agent/jvm agent/triggers agent/hooks agent/entry)
add_library(heapcensus_agent OBJECT ${sources})
target_link_libraries(heapcensus_agent PUBLIC heapcensus_tools heapcensus_core)

set(HEAPCENSUS_ONLY_LIBC -static-libstdc++ -static-libgcc LINKER:-z,now LINKER:--gc-sections -Wl,--as-needed)
set_property(GLOBAL PROPERTY HEAPCENSUS_AGENT_OPTIONS ${HEAPCENSUS_ONLY_LIBC} LINKER:-z,nodelete LINKER:-z,defs
  "-Wl,--version-script=${PROJECT_SOURCE_DIR}/agent/exports.map")

# A library for the JVM to load. It needs only libc, and stays loaded after a failed attach.
function(heapcensus_add_agent name)
  add_library(${name} MODULE ${ARGN})
  get_property(options GLOBAL PROPERTY HEAPCENSUS_AGENT_OPTIONS)
  target_link_options(${name} PRIVATE ${options})
endfunction()

heapcensus_add_agent(heapcensus)
target_link_libraries(heapcensus PRIVATE heapcensus_agent)

if(HEAPCENSUS_TOOLS OR HEAPCENSUS_TESTS)
  add_subdirectory(cli)
  add_subdirectory(java-api)
  include(cmake/Packages.cmake)
else()
  set_target_properties(heapcensus heapcensus_agent heapcensus_tools PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(HEAPCENSUS_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(test)
  add_subdirectory(bench)
endif()
if(HEAPCENSUS_TESTS OR HEAPCENSUS_FUZZ)
  add_subdirectory(test/fuzz)
endif()
