find_package(simdjson REQUIRED)
pkg_check_modules(SOURCES_DEPS REQUIRED IMPORTED_TARGET libsystemd libxxhash re2)

oddline_library(oddline_sources)
target_link_libraries(oddline_sources PUBLIC Boost::json oddline_http oddline_unpack PRIVATE simdjson::simdjson spdlog::spdlog PkgConfig::SOURCES_DEPS)
