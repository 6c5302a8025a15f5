cmake_minimum_required(VERSION 3.25)
project(postern VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
option(POSTERN_TESTS "Define the test programs" OFF)
option(POSTERN_WERROR "Treat warnings as errors" OFF)
set(POSTERN_SANITIZE "" CACHE STRING "Build with clang under a sanitizer: address or thread")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(Threads REQUIRED)
find_package(OpenSSL 3.0.3 REQUIRED)
find_package(CURL REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(tl-expected REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
find_path(MUSTACHE kainjow/mustache.hpp REQUIRED)
find_library(CCTZ cctz REQUIRED)
find_library(CJOSE cjose REQUIRED)
find_library(CSV csv REQUIRED)
find_library(MIMALLOC mimalloc REQUIRED)
find_library(PROMETHEUS prometheus-cpp-core REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -fstack-protector-strong -fno-plt $<$<BOOL:${POSTERN_WERROR}>:-Werror>)
# Plain operator new is quicker than Asio's own cache, which a call's many coroutines overflow.
add_compile_definitions(BOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these wrongly: in the standard library, in Asio's coroutines and in unity builds.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-mismatched-new-delete
    -Wno-subobject-linkage)
  # By default g++ collects its garbage so often that this takes a tenth of the build.
  add_compile_options(--param=ggc-min-heapsize=500000)
endif()

if(POSTERN_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()
include(cmake/Assets.cmake)

# What every file of the program and of its tests is compiled and linked with.
add_library(postern_libraries INTERFACE)
target_include_directories(postern_libraries INTERFACE src ${MUSTACHE})
target_compile_definitions(postern_libraries INTERFACE
  POSTERN_VERSION="${PROJECT_VERSION}" SQLITE_ENABLE_PREUPDATE_HOOK)
target_link_libraries(postern_libraries INTERFACE postern_assets Boost::headers Boost::url
  CLI11::CLI11 CURL::libcurl fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto OpenSSL::SSL
  PkgConfig::pcre2 PkgConfig::utf8proc PostgreSQL::PostgreSQL spdlog::spdlog SQLite::SQLite3
  Threads::Threads tl::expected ${CCTZ} ${CJOSE} ${CSV} ${PROMETHEUS})
if(NOT POSTERN_SANITIZE) # Sanitizers bring an allocator of their own.
  target_link_libraries(postern_libraries INTERFACE ${MIMALLOC})
  target_compile_definitions(postern_libraries INTERFACE POSTERN_MIMALLOC)
endif()

# Adds an object library with one compilation unit for each top folder, and one for each driver.
# Headers are then read, and templates instantiated, once for all the files of a unit.
function(postern_objects target)
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "^[a-z]+/(sources/[a-z]+|[a-z]+)/.*" "\\1" folder ${file})
    string(REPLACE "/" "_" unit ${folder})
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  add_library(${target} OBJECT ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_link_libraries(${target} PRIVATE postern_libraries)
endfunction()

# No read, write or import spends its time in the cold folders. Optimising them less nearly halves
# their build time.
set(cold "^src/(agents|approvals|cli|config|identity|web|operations)/")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
list(REMOVE_ITEM sources src/cli/main.cpp)
set(cold_sources ${sources})
list(FILTER cold_sources INCLUDE REGEX ${cold})
list(FILTER cold_sources EXCLUDE REGEX "^src/operations/import/")
list(REMOVE_ITEM sources ${cold_sources})
postern_objects(postern_hot ${sources})
postern_objects(postern_cold ${cold_sources})
postern_objects(postern_main src/cli/main.cpp)
target_compile_options(postern_cold PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_options(postern_main PRIVATE $<$<CONFIG:Release>:-Og>)

# The linker keeps the first copy of each template that it meets, so the hot objects come first.
set(objects $<TARGET_OBJECTS:postern_hot> $<TARGET_OBJECTS:postern_cold>)
add_executable(postern ${objects} $<TARGET_OBJECTS:postern_main>)
target_link_libraries(postern PRIVATE postern_libraries)
add_library(postern_core STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(postern_core PUBLIC postern_libraries)

if(POSTERN_SANITIZE)
  postern_sanitize(postern_hot postern_cold)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(POSTERN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
