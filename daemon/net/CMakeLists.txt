find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

oddline_library(oddline_net)
target_link_libraries(oddline_net
  PUBLIC oddline_config Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::SYSTEMD spdlog::spdlog)
