# What `cmake --install` puts under its prefix. The Debian package holds the same.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME postern)

target_link_options(postern PRIVATE LINKER:-z,relro,-z,now)
install(TARGETS postern)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES src/config/postern.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/postern)

# The prefix is not known until then, and the rest is printed by the program.
install(CODE "
  set(program \"$<TARGET_FILE:postern>\")
  set(source_dir \"${PROJECT_SOURCE_DIR}\")
  set(bin_dir \"${CMAKE_INSTALL_BINDIR}\")
  set(data_dir \"${CMAKE_INSTALL_DATADIR}\")
  set(doc_dir \"${CMAKE_INSTALL_DOCDIR}\")
  set(man_dir \"${CMAKE_INSTALL_MANDIR}\")")
install(SCRIPT cmake/InstallGenerated.cmake)
