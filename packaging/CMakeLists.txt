# What `cmake --install` installs, and the Debian package that `cpack` makes of it.

set(root ${PROJECT_SOURCE_DIR})
install(TARGETS oddline)
install(FILES ${root}/systemd/oddline.service ${root}/systemd/oddline-syslog.socket DESTINATION lib/systemd/system)
install(FILES ${root}/systemd/oddline.sysusers DESTINATION lib/sysusers.d RENAME oddline.conf)
install(FILES oddline.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME oddline)
install(FILES ${root}/config/oddline.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/oddline)
install(DIRECTORY monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/oddline)
install(FILES ${root}/config/example.yaml TYPE DOC)
install(DIRECTORY ${root}/docs/ TYPE DOC)
install(DIRECTORY ${root}/examples TYPE DOC USE_SOURCE_PERMISSIONS)

# Only the package writes to /etc, since only dpkg keeps an operator's edits.
install(FILES ${root}/config/oddline.yaml DESTINATION /etc/oddline COMPONENT etc EXCLUDE_FROM_ALL)
install(FILES oddline.logrotate DESTINATION /etc/logrotate.d RENAME oddline COMPONENT etc EXCLUDE_FROM_ALL)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT oddline.1.gz
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE:oddline> oddline.1.gz
    DEPENDS oddline make-manual)
  add_custom_target(manual ALL DEPENDS oddline.1.gz)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/oddline.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# For the tarball that make-bundle packs.
if(NOT ODDLINE_SANITIZE)
  add_executable(launcher launcher.cpp)
  target_link_options(launcher PRIVATE -static)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} oddline Unspecified / ${PROJECT_BINARY_DIR} oddline etc /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The oddline project")
set(CPACK_PACKAGE_DESCRIPTION
  "Learns what is routine in the journal, log files or network logs, and alerts\non what is not, with the words that made it think so.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, logrotate")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
