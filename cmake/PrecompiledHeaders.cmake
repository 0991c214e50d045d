# Precompiled headers. They hold no header of the project's, so that no edit makes them stale. Each file still
# includes what it uses: scripts/lint and clang compile without them.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # ccache needs the first option. The second spares most files GCC's garbage collector, which would walk all that is
  # precompiled; a compiler then takes up to 1 GB.
  add_compile_options(
    "$<$<NOT:$<BOOL:${CMAKE_DISABLE_PRECOMPILE_HEADERS}>>:-fpch-preprocess;--param=ggc-min-heapsize=600000>")
else()
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# oddline_headers(name HEADERS header... LIBRARIES library...): precompiles the common headers and the given ones, with
# the calling folder's options.
function(oddline_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE Boost::json fmt::fmt ${given_LIBRARIES})
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath>
    <condition_variable> <deque> <filesystem> <fstream> <functional> <list> <map> <memory> <mutex> <numeric> <optional>
    <random> <ranges> <set> <span> <sstream> <string> <thread> <unordered_map> <variant> <vector>
    <boost/json/value.hpp> <boost/unordered/unordered_flat_map.hpp> <boost/unordered/unordered_flat_set.hpp>
    <fmt/format.h> ${given_HEADERS})
endfunction()

# oddline_use_headers(target name): compiles the target with the headers that oddline_headers precompiled. With
# CMAKE_UNITY_BUILD, the sources of each folder are one unit, so the templates that they share are compiled once.
function(oddline_use_headers target name)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_precompile_headers(${target} REUSE_FROM ${name})
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>)
endfunction()
