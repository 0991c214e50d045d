file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kafka_tests ${sources} ../end_to_end/harness.cpp)
oddline_use_headers(kafka_tests test_headers)
set_target_properties(kafka_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(kafka_tests PRIVATE Boost::json oddline_kafka_changelog oddline_kafka_client oddline_http curl
  test_support GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY})
add_dependencies(kafka_tests oddline)

function(kafka_tests label prefix filter)
  gtest_discover_tests(kafka_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX "${prefix}"
    TEST_FILTER ${filter} PROPERTIES LABELS ${label} TIMEOUT 300 COST 100
    ENVIRONMENT "RC_PARAMS=seed=1" ${ARGN})
endfunction()

# Label `kafka` runs on librdkafka's mock. Label `brokers` runs under scripts/kafka-brokers, and there the test that
# kills a broker comes last.
kafka_tests(kafka "" -RealBrokers.*)
kafka_tests(brokers brokers. OnePartition.*:Group.AnOwner*:RealBrokers.* FIXTURES_REQUIRED whole_cluster)
kafka_tests(brokers brokers. Group.AKill* FIXTURES_CLEANUP whole_cluster)
