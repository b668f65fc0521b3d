# What `cmake --install` copies. The installed files hold no prefix, so they can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS etmscope)
install(TARGETS etmscope_shared etmscope_static EXPORT etmscope
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/etmscope TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES cmd/completion.bash RENAME etmscope
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/etmscope)
install(EXPORT etmscope NAMESPACE etmscope:: FILE etmscope-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(etmscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/etmscope-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH libdir_to_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependency_flags " " private_libraries)
configure_file(cmake/etmscope.pc.in etmscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/etmscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The man pages are the program's own help, so it must be able to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Left out: the man pages")
else()
  set(man_maker ${PROJECT_SOURCE_DIR}/scripts/make-man-pages)
  add_custom_command(OUTPUT man1/etmscope.1
    COMMAND ${man_maker} man1 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:etmscope>
    DEPENDS etmscope ${man_maker} ${PROJECT_SOURCE_DIR}/scripts/help-to-man.awk VERBATIM)
  add_custom_target(man_pages ALL DEPENDS man1/etmscope.1)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
endif()
