pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

oddline_library(oddline_service)
target_link_libraries(oddline_service PUBLIC oddline_api PRIVATE PkgConfig::SYSTEMD)
