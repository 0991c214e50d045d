find_package(OpenSSL REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3, from libjs-chart.js")

file(GLOB_RECURSE page_files CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DCHART_JS=${CHART_JS} -DOUTPUT=assets.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page_files} ${CHART_JS})

oddline_library(oddline_web)
target_sources(oddline_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_link_libraries(oddline_web PUBLIC Boost::json oddline_http oddline_pipeline PRIVATE OpenSSL::Crypto)
