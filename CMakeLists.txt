cmake_minimum_required(VERSION 3.25)
project(postern VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
option(POSTERN_TESTS "Define the test programs" OFF)
option(POSTERN_WERROR "Treat warnings as errors" OFF)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(CURL REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_library(CJOSE cjose REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -fstack-protector-strong $<$<BOOL:${POSTERN_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these wrongly: in the standard library, in Asio's coroutines and in unity builds.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-mismatched-new-delete
    -Wno-subobject-linkage)
endif()

include(cmake/Assets.cmake)

# One library a folder, compiled as one unit so that heavy headers are read once.
function(postern_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(postern_${name} STATIC ${sources})
  target_include_directories(postern_${name} PUBLIC src)
  target_link_libraries(postern_${name} PUBLIC ${ARGN})
  set_target_properties(postern_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

postern_folder(base postern_assets fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json
  Boost::headers OpenSSL::Crypto PkgConfig::utf8proc Threads::Threads)
postern_folder(sqlite postern_base SQLite::SQLite3)
postern_folder(postgres postern_base PostgreSQL::PostgreSQL OpenSSL::SSL)
postern_folder(state postern_sqlite postern_postgres)
postern_folder(audit postern_state)
postern_folder(limits postern_state)
postern_folder(http postern_base Boost::url CURL::libcurl)
postern_folder(catalog postern_base)
postern_folder(filter postern_catalog)
postern_folder(surface postern_filter postern_audit postern_http)
postern_folder(plan postern_surface)
postern_folder(source postern_plan)
postern_folder(tools postern_source postern_limits)
postern_folder(auth postern_surface postern_limits ${CJOSE})
postern_folder(mcp postern_tools postern_auth)
postern_folder(web postern_tools postern_auth)
postern_folder(server postern_mcp postern_web)
postern_folder(cli postern_server)
target_compile_definitions(postern_base PUBLIC POSTERN_VERSION="${PROJECT_VERSION}")

add_executable(postern src/cli/main.cpp)
target_compile_options(postern PRIVATE -O1) # Only the grammar of the command line is here.
target_link_libraries(postern PRIVATE postern_cli)

if(POSTERN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
