# The builds behind `make sanitize` and `make fuzz`. POSTERN_SANITIZE is `address` or `thread`.
if(POSTERN_SANITIZE STREQUAL "address")
  # clang 14 cannot compile a coroutine with the check of function types.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function)
else()
  set(sanitizers -fsanitize=${POSTERN_SANITIZE})
endif()
add_compile_options(${sanitizers} -gline-tables-only -gdwarf-4)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

# Unoptimised, a compiler spends most of its time on these headers.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(common_headers OBJECT ${CMAKE_BINARY_DIR}/headers.cpp)
target_link_libraries(common_headers PRIVATE fmt::fmt)
target_precompile_headers(common_headers PRIVATE
  <utility> <filesystem> <future> <ranges> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>
  <tl/expected.hpp> <boost/asio/awaitable.hpp> <boost/asio/use_awaitable.hpp>)

function(postern_sanitize)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM common_headers)
    if(POSTERN_SANITIZE STREQUAL "address")
      # The fuzzers steer by this coverage. -fsanitize=fuzzer-no-link would add the same, but needs
      # precompiled headers of its own.
      target_compile_options(${target} PRIVATE
        -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
        -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage.txt)
    endif()
  endforeach()
endfunction()
