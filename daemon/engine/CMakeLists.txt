pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)

oddline_library(oddline_engine)
target_link_libraries(oddline_engine
  PUBLIC oddline_config oddline_storage oddline_sources oddline_sinks spdlog::spdlog
  PRIVATE oddline_learning PkgConfig::PROMETHEUS)
