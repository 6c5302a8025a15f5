find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# One program a folder of tests/unit.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
add_custom_target(unit_tests)
foreach(name IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE .)
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE
    postern_core GTest::gmock GTest::gtest_main ${RAPIDCHECK} OpenSSL::SSL)
  set_target_properties(${name}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20261225")
  add_dependencies(unit_tests ${name}_test)
endforeach()

if(POSTERN_SANITIZE STREQUAL "address")
  add_subdirectory(fuzz)
else()
  # Never built. It gives the linter their flags.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
  add_library(fuzzers_to_lint OBJECT EXCLUDE_FROM_ALL ${fuzzers})
  target_link_libraries(fuzzers_to_lint PRIVATE postern_core)
  target_compile_definitions(fuzzers_to_lint PRIVATE SHOP_FOLDER="")
endif()
