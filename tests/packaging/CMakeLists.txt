set(suites Units Help Manual Prerequisites Progress Monitoring)
if(NOT ODDLINE_SANITIZE)
  list(APPEND suites Package)
endif()

foreach(suite IN LISTS suites)
  add_test(NAME Shipped.${suite} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/shipped_test.py ${suite})
  set_tests_properties(Shipped.${suite} PROPERTIES
    LABELS packaging TIMEOUT 600 PROCESSORS 2 COST 50 ENVIRONMENT ODDLINE_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# These need root, and scripts/test-tools kubernetes.
foreach(suite Tarball DaemonSet)
  add_test(NAME Deployed.${suite}
    COMMAND unshare --net python3 ${CMAKE_CURRENT_SOURCE_DIR}/deployment_test.py ${suite})
  set_tests_properties(Deployed.${suite} PROPERTIES
    LABELS deployment TIMEOUT 600 PROCESSORS 2 COST 200 ENVIRONMENT ODDLINE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
