find_package(OpenSSL REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

oddline_library(oddline_net)
target_link_libraries(oddline_net
  PUBLIC oddline_config Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::SYSTEMD spdlog::spdlog)

# GCC warns that TSan ignores Asio's fences. Asio also orders handlers with a mutex, which TSan does see.
if(ODDLINE_SANITIZE STREQUAL thread)
  target_compile_options(oddline_net PUBLIC -Wno-tsan)
endif()
