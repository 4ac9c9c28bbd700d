cmake_minimum_required(VERSION 3.22)
project(kgrec VERSION 0.1.0 DESCRIPTION "Knowledge-graph recommendation server" LANGUAGES C)

set(KGREC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(KGREC_TESTS "Build the tests, and treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions stay on: they guard our own mistakes, and none sits in a hot loop.
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE KGREC_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(KGREC_TESTS)
  add_compile_options(-Werror)
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Takes a twentieth off a request. With the tests, it would be paid for at every program's link.
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
if(KGREC_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
  add_compile_options(-fsanitize=${KGREC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${KGREC_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET glib-2.0 openblas lapacke)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED) # used as a header only
pkg_check_modules(STORAGE REQUIRED IMPORTED_TARGET sqlite3 jansson zlib)
pkg_check_modules(SERVER REQUIRED IMPORTED_TARGET libmicrohttpd yaml-0.1)
find_library(CSV_LIBRARY csv REQUIRED)
include(cmake/embed.cmake)

# One library a layer. Each links only the layer below it.
foreach(layer core storage server)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.c)
  list(FILTER sources EXCLUDE REGEX "/server/main\\.c$")
  add_library(${layer} STATIC ${sources})
endforeach()
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(core PUBLIC PkgConfig::CORE Threads::Threads m)
target_link_libraries(storage PUBLIC core PkgConfig::STORAGE ${CSV_LIBRARY})
target_link_libraries(server PUBLIC storage PkgConfig::SERVER)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     schema.sql openapi.yaml server/console/* server/demo/*.csv)
list(FILTER assets INCLUDE REGEX "^(schema\\.sql|openapi\\.yaml|server/)")
embed_files(storage ${assets})

add_executable(kgrec server/main.c)
target_link_libraries(kgrec PRIVATE server)

include(cmake/package.cmake)
if(KGREC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
