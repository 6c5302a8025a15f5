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

# The fuzzers steer by the coverage of these folders.
set(fuzzed_folders catalog filter surface plan source)

function(postern_sanitize_folder name)
  target_precompile_headers(postern_${name} REUSE_FROM common_headers)
  if(POSTERN_SANITIZE STREQUAL "address" AND name IN_LIST fuzzed_folders)
    # As -fsanitize=fuzzer-no-link, which would need precompiled headers of its own.
    target_compile_options(postern_${name} PRIVATE
      -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  endif()
endfunction()
