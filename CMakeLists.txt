cmake_minimum_required(VERSION 3.25)
project(oddline VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "Streaming log anomaly detection that explains itself")

option(ODDLINE_FUZZ "Link the libFuzzer programs; needs clang" OFF)
option(ODDLINE_TESTS "Build the tests" ON)
set(ODDLINE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
include(cmake/PrecompiledHeaders.cmake)
oddline_headers(product_headers HEADERS <spdlog/spdlog.h> LIBRARIES spdlog::spdlog)

add_subdirectory(pipeline)
add_subdirectory(storage)
add_subdirectory(config)
add_subdirectory(daemon)
add_subdirectory(packaging)

if(ODDLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
