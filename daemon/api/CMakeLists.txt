oddline_library(oddline_api)
target_link_libraries(oddline_api PUBLIC Boost::json oddline_engine oddline_http PRIVATE oddline_web ${CCTZ_LIBRARY})
set_source_files_properties(status_json.cpp PROPERTIES COMPILE_DEFINITIONS ODDLINE_VERSION="${PROJECT_VERSION}")
