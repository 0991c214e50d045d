pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0.2)

oddline_library(oddline_kafka_client)
target_link_libraries(oddline_kafka_client PUBLIC oddline_config PkgConfig::RDKAFKA PRIVATE spdlog::spdlog)
