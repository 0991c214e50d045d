find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# The code under test is optimised; optimising the tests themselves would only slow the build.
add_compile_options(-O0)
oddline_headers(test_headers HEADERS <gmock/gmock.h> <rapidcheck.h> LIBRARIES GTest::gmock)

# In a header, and not among the options, so that checkouts share the compiler cache for every file that needs no path.
file(GENERATE OUTPUT generated/tests/paths.h CONTENT "#pragma once
#define ODDLINE_SOURCE_DIR \"${PROJECT_SOURCE_DIR}\"
#define ODDLINE_PROGRAM \"$<TARGET_FILE:oddline>\"
")
include_directories(${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(test_support STATIC support/programs.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PRIVATE GTest::gmock)
oddline_use_headers(test_support test_headers)

# scripts/test has four slots a core, and PROCESSORS is how many a test takes: one if it mostly waits, else two.
# COST starts the long ones first, also in a build folder that has no timings yet.

# oddline_tests(folder library... [PROPERTIES name value...]): one program, <last part of folder>_tests, of the
# folder's sources. Its tests carry that last part as their CTest label.
function(oddline_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" PROPERTIES)
  cmake_path(GET folder FILENAME label)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${label}_tests ${sources})
  oddline_use_headers(${label}_tests test_headers)
  target_link_libraries(${label}_tests PRIVATE ${given_UNPARSED_ARGUMENTS} test_support GTest::gmock GTest::gtest_main
    ${RAPIDCHECK_LIBRARY})
  gtest_discover_tests(${label}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${label} TIMEOUT 900 PROCESSORS 2 ENVIRONMENT "RC_PARAMS=seed=1" ${given_PROPERTIES})
endfunction()
oddline_tests(pipeline oddline_pipeline hwy re2 Boost::json)
oddline_tests(series oddline_pipeline)
target_sources(series_tests PRIVATE pipeline/harness.cpp)
oddline_tests(simulation oddline_pipeline PROPERTIES COST 200)
oddline_tests(storage oddline_storage ${ROCKSDB_LIBRARY})
oddline_tests(config oddline_config)
oddline_tests(sinks oddline_sinks oddline_http)
add_subdirectory(packaging)
oddline_tests(http oddline_http)
oddline_tests(sources oddline_sources)
add_subdirectory(fuzz)
oddline_tests(engine oddline_engine ${ROCKSDB_LIBRARY})
oddline_tests(end_to_end oddline_http Boost::json oddline_pipeline curl)
target_sources(end_to_end_tests PRIVATE sinks/receiver.cpp)
add_dependencies(end_to_end_tests oddline)
oddline_tests(learning oddline_learning)
add_subdirectory(learning_commands)
add_subdirectory(web)
add_subdirectory(kafka)
oddline_tests(upgrade Boost::json ${ROCKSDB_LIBRARY} oddline_kafka_changelog oddline_sources oddline_kafka_client oddline_http curl)
target_sources(upgrade_tests PRIVATE end_to_end/harness.cpp kafka/cluster.cpp)
add_dependencies(upgrade_tests oddline)
