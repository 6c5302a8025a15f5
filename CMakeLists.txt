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
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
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
endif()

if(POSTERN_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()
include(cmake/Assets.cmake)

# Each folder is compiled as one unit, so that templates are instantiated once for all its files.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} src/*.cpp)
list(REMOVE_ITEM sources src/cli/main.cpp)
foreach(file IN LISTS sources)
  string(REGEX REPLACE "^src/(.*)/[^/]*$" "\\1" folder ${file})
  string(REPLACE "/" "_" unit ${folder})
  set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${unit})
endforeach()
add_library(postern_core STATIC ${sources})
set_target_properties(postern_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(postern_core PUBLIC src)
target_compile_definitions(postern_core PUBLIC
  POSTERN_VERSION="${PROJECT_VERSION}" SQLITE_ENABLE_PREUPDATE_HOOK)
target_link_libraries(postern_core PUBLIC postern_assets Boost::headers Boost::url CURL::libcurl
  fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto OpenSSL::SSL PkgConfig::pcre2
  PkgConfig::utf8proc PostgreSQL::PostgreSQL spdlog::spdlog SQLite::SQLite3 Threads::Threads
  ${CCTZ} ${CJOSE} ${CSV} ${PROMETHEUS})

add_executable(postern src/cli/main.cpp)
# Only the grammar of the command line is here.
target_compile_options(postern PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(postern PRIVATE postern_core)
if(NOT POSTERN_SANITIZE) # Sanitizers bring an allocator of their own.
  target_link_libraries(postern_core PUBLIC ${MIMALLOC})
  target_compile_definitions(postern_core PRIVATE POSTERN_MIMALLOC)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(POSTERN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
