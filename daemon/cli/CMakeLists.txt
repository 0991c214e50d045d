find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB argument_sources CONFIGURE_DEPENDS main.cpp *_arguments.cpp)
list(REMOVE_ITEM sources ${argument_sources})
set(libraries oddline_pipeline oddline_storage oddline_sources oddline_engine oddline_http oddline_net
  oddline_unpack oddline_learning oddline_sinks oddline_service oddline_api oddline_web oddline_kafka_client re2
  ${CCTZ_LIBRARY})

# Argument parsing runs once. Optimising it would only slow the build. TSan must stay on: the linker may share
# these files' copies of std::shared_ptr's counting with the whole program.
add_library(oddline_arguments STATIC ${argument_sources})
target_compile_options(oddline_arguments PRIVATE -O0 -fno-sanitize=address,undefined)
target_link_libraries(oddline_arguments PRIVATE CLI11::CLI11 ${libraries})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS ODDLINE_VERSION="${PROJECT_VERSION}")

# Of a template's copies, such as std::string::append, the linker keeps the first. So the unoptimised come last.
add_executable(oddline ${sources})
oddline_use_headers(oddline product_headers)
set_target_properties(oddline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(oddline PRIVATE ${libraries} oddline_arguments)
