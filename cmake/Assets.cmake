# Embeds pages, styles, SQL and built-in apps in the program. See src/base/assets.h.
file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS
  src/*.sql src/*.html src/*.css src/*.js src/*.svg src/*.schema.json src/cli/assets/* apps/*)

set(asset_data "")
set(asset_rows "")
set(index 0)
foreach(file IN LISTS asset_files)
  file(RELATIVE_PATH name ${CMAKE_SOURCE_DIR} ${file})
  string(REGEX REPLACE "^src/" "" name ${name})
  set(symbol postern_asset_${index})
  string(APPEND asset_data
    "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n"
    "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[], ${symbol}_end[];\n")
  string(APPEND asset_rows "    {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(CONFIGURE OUTPUT assets.cpp @ONLY CONTENT [[
#include "base/assets.h"
@asset_data@
const postern::Assets& postern::assets() {
  static const Assets all{
@asset_rows@  };
  return all;
}
]])
set_source_files_properties(${CMAKE_BINARY_DIR}/assets.cpp PROPERTIES OBJECT_DEPENDS "${asset_files}")
add_library(postern_assets STATIC ${CMAKE_BINARY_DIR}/assets.cpp)
target_include_directories(postern_assets PUBLIC src)
