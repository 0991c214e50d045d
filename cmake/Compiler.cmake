# Compiler settings for every target, and the one way to declare a library.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
# Some libraries ask for -pthread, and a precompiled header must agree with all its users.
add_compile_options(-pthread)

if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes each source of a unit for a header, in which a private type would be a mistake.
  add_compile_options(-Wno-subobject-linkage)
  # A unit names its sources by absolute path, which would keep checkouts from sharing the compiler cache.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()

if(ODDLINE_SANITIZE)
  add_compile_options(-fsanitize=${ODDLINE_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  # A position-independent program would apply millions of relocations to the sanitizers' tables at each start.
  add_link_options(-fsanitize=${ODDLINE_SANITIZE} -no-pie)
endif()

# Relative paths let checkouts in different folders share one compiler cache.
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()

# oddline_library(name [folder...]): a static library of every source file under the calling folder, except
# those in the named folders.
function(oddline_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(folder IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  oddline_use_headers(${name} product_headers)
endfunction()
