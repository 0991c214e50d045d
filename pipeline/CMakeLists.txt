find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(simdjson REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
pkg_check_modules(PIPELINE_DEPS REQUIRED IMPORTED_TARGET re2 libhwy libxxhash RapidJSON)

oddline_library(oddline_pipeline)
target_link_libraries(oddline_pipeline
  PUBLIC Boost::json fmt::fmt
  PRIVATE ICU::uc simdjson::simdjson ${CCTZ_LIBRARY} PkgConfig::PIPELINE_DEPS)
