# Runs during an install, with the variables that Install.cmake sets. It writes straight to the
# destination, so that an install by root leaves nothing of root's in the build folder.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
foreach(folder bin_dir doc_dir)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}")
endforeach()

function(install_text path text)
  cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${prefix}")
  set(file "$ENV{DESTDIR}${path}")
  message(STATUS "Installing: ${file}")
  file(WRITE "${file}" "${text}")
  file(CHMOD "${file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()

macro(install_output path)
  execute_process(COMMAND "${program}" ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  install_text("${path}" "${text}")
endmacro()

install_output("${man_dir}/man1/postern.1" man)
install_output("${data_dir}/bash-completion/completions/postern" completion bash)
install_output("${data_dir}/zsh/site-functions/_postern" completion zsh)
install_output("${data_dir}/fish/vendor_completions.d/postern.fish" completion fish)

file(READ "${source_dir}/packaging/postern.service.in" unit)
string(CONFIGURE "${unit}" unit @ONLY)
install_text(lib/systemd/system/postern.service "${unit}")
