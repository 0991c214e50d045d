find_package(spdlog REQUIRED)
pkg_check_modules(SOURCES_DEPS REQUIRED IMPORTED_TARGET libsystemd libxxhash libzstd re2 zlib)

oddline_library(oddline_sources)
target_link_libraries(oddline_sources PUBLIC Boost::json oddline_http PRIVATE spdlog::spdlog PkgConfig::SOURCES_DEPS)
