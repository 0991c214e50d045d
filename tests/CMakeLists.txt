find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# The code under test is optimised; optimising the tests themselves would only slow the build.
add_compile_options(-O0)

# scripts/test has four slots a core, and PROCESSORS is how many a test takes: one if it mostly waits, else two.
# COST starts the long ones first, also in a build folder that has no timings yet.

# oddline_tests(folder library... [PROPERTIES name value...]): one program, <last part of folder>_tests, of the
# folder's sources. Its tests carry that last part as their CTest label.
function(oddline_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" PROPERTIES)
  cmake_path(GET folder FILENAME label)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${label}_tests ${sources})
  target_link_libraries(${label}_tests PRIVATE ${given_UNPARSED_ARGUMENTS} GTest::gmock GTest::gtest_main
    ${RAPIDCHECK_LIBRARY})
  gtest_discover_tests(${label}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${label} TIMEOUT 900 PROCESSORS 2 ENVIRONMENT "RC_PARAMS=seed=1" ${given_PROPERTIES})
endfunction()
oddline_tests(pipeline oddline_pipeline hwy re2 Boost::json)
target_compile_definitions(pipeline_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
oddline_tests(simulation oddline_pipeline PROPERTIES COST 200)
oddline_tests(storage oddline_storage ${ROCKSDB_LIBRARY})
oddline_tests(config oddline_config)
oddline_tests(sinks oddline_sinks oddline_http)
target_compile_definitions(config_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(sinks_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_subdirectory(packaging)
oddline_tests(http oddline_http)
oddline_tests(sources oddline_sources)
target_compile_definitions(sources_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_subdirectory(fuzz)
oddline_tests(engine oddline_engine ${ROCKSDB_LIBRARY})
oddline_tests(end_to_end oddline_http Boost::json oddline_pipeline curl)
target_sources(end_to_end_tests PRIVATE sinks/receiver.cpp)
add_dependencies(end_to_end_tests oddline)
target_compile_definitions(end_to_end_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ODDLINE_PROGRAM="$<TARGET_FILE:oddline>")
oddline_tests(learning oddline_learning)
target_compile_definitions(learning_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_subdirectory(learning_commands)
add_subdirectory(web)
add_subdirectory(kafka)
oddline_tests(upgrade Boost::json ${ROCKSDB_LIBRARY} oddline_kafka_changelog oddline_sources oddline_kafka_client oddline_http curl)
target_sources(upgrade_tests PRIVATE end_to_end/harness.cpp kafka/cluster.cpp)
add_dependencies(upgrade_tests oddline)
target_compile_definitions(upgrade_tests PRIVATE ODDLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ODDLINE_PROGRAM="$<TARGET_FILE:oddline>")
