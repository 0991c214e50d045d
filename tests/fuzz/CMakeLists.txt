# One libFuzzer program for each NAME_fuzzer.cpp here. README.md says how to build and run them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  if(ODDLINE_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled but not linked, so that they keep up with the code.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE oddline_sources)
endforeach()
