pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

oddline_library(oddline_kafka_source)
target_link_libraries(oddline_kafka_source PUBLIC oddline_engine oddline_kafka_changelog oddline_kafka_client
  PRIVATE PkgConfig::RE2)
