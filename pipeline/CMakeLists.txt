find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(simdjson REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
pkg_check_modules(PIPELINE_DEPS REQUIRED IMPORTED_TARGET re2 libhwy libxxhash)

oddline_library(oddline_pipeline learning)
target_link_libraries(oddline_pipeline
  PUBLIC Boost::json fmt::fmt
  PRIVATE ICU::uc ICU::i18n simdjson::simdjson ${CCTZ_LIBRARY} PkgConfig::PIPELINE_DEPS)
# Loading two words at once stalls the processor if they have just been stored one by one.
target_compile_options(oddline_pipeline PRIVATE -fno-tree-slp-vectorize)

# GCC inlines less in a large unit, which makes a line about 4% dearer. That matters only where it optimises.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set_target_properties(oddline_pipeline PROPERTIES UNITY_BUILD OFF)
endif()
# It includes itself once for each instruction set.
set_source_files_properties(text/byte_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(meaning_model ${CMAKE_CURRENT_SOURCE_DIR}/meaning/meaning.model)
set_source_files_properties(meaning/model_bytes.cpp PROPERTIES OBJECT_DEPENDS ${meaning_model}
  COMPILE_DEFINITIONS ODDLINE_MEANING_MODEL="${meaning_model}" SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(learning)
