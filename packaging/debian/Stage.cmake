# Run by CPack on the installed files, to lay them out as Debian's policy asks.
set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(share "${root}/usr/share")
set(doc "${share}/doc/postern")

file(RENAME "${root}/usr/lib" "${root}/lib")
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(REMOVE "${doc}/LICENSE")
configure_file("${CMAKE_CURRENT_LIST_DIR}/copyright" "${doc}/copyright" COPYONLY)
configure_file("${CMAKE_CURRENT_LIST_DIR}/default" "${root}/etc/default/postern" COPYONLY)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file("${CMAKE_CURRENT_LIST_DIR}/changelog.in" "${doc}/changelog" @ONLY)
execute_process(COMMAND gzip -9n "${doc}/changelog" "${share}/man/man1/postern.1"
  COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX "${root}" COMMAND_ERROR_IS_FATAL ANY)
