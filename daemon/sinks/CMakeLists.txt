pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)

oddline_library(oddline_sinks)
target_link_libraries(oddline_sinks PUBLIC Boost::json oddline_config PRIVATE oddline_kafka_client oddline_net PkgConfig::CURL spdlog::spdlog Threads::Threads)
