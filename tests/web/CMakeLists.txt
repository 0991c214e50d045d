oddline_tests(${CMAKE_CURRENT_SOURCE_DIR} oddline_api)

# The browser tests are about the page's scripts, so one build is enough.
if(NOT ODDLINE_SANITIZE)
  file(GLOB suites CONFIGURE_DEPENDS *.test.js)
  foreach(suite IN LISTS suites)
    cmake_path(GET suite STEM name)
    add_test(NAME Page.${name} COMMAND node ${suite})
    set_tests_properties(Page.${name} PROPERTIES
      LABELS web TIMEOUT 600 PROCESSORS 2 COST 100 ENVIRONMENT ODDLINE=$<TARGET_FILE:oddline>)
  endforeach()
endif()
