cmake_minimum_required(VERSION 3.18)

# The public header is the one place that gives the version.
set(version_header ${CMAKE_CURRENT_SOURCE_DIR}/include/etmscope/common.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} version REGEX "^#define ETMSCOPE_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(etmscope VERSION ${version} LANGUAGES C
        DESCRIPTION "Decoder for Arm CoreSight ETM and ETE trace")

option(ETMSCOPE_BUILD_TESTS "Build the tests and the capture generator (needs cmocka)" OFF)
option(ETMSCOPE_MINIMAL "Leave out the features that need more than the five core libraries" OFF)
option(ETMSCOPE_LTO "Optimise the program and the libraries at link time (gcc)" OFF)
option(ETMSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(ETMSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
                    -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla -Wwrite-strings)
if(ETMSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(ETMSCOPE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # OpenCSD is C++, and clang would leave its allocations with no callers to name.
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    add_link_options(-fsanitize-link-c++-runtime -lstdc++)
  endif()
endif()

include(cmake/Dependencies.cmake)

# The core, which is compiled once for the program, the tests and the installed libraries.
# docs/architecture.md says what each folder does.
set(library_folders base auxtrace decoder machine tracepoint timeline analysis export live)
list(TRANSFORM library_folders APPEND "/*.c" OUTPUT_VARIABLE library_patterns)
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ${library_patterns})
list(FILTER library_sources EXCLUDE REGEX "(_absent|\\.bpf)\\.c$")
list(REMOVE_ITEM library_sources ${left_out_sources} "")
add_library(libetmscope STATIC ${library_sources} ${stand_in_sources})
set_target_properties(libetmscope PROPERTIES OUTPUT_NAME etmscope-core
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(libetmscope PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(libetmscope PUBLIC
  OpenCSD::OpenCSD PkgConfig::ELFUTILS PkgConfig::CAPSTONE PkgConfig::TRACEEVENT PkgConfig::JSONC
  Threads::Threads m ${optional_libraries})

include(cmake/Generated.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cmd/*.c)
add_executable(etmscope ${command_sources})
target_compile_definitions(etmscope PRIVATE ETMSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(etmscope PRIVATE libetmscope)

# Each packet and each sample passes through several small modules. The objects also hold plain
# code, so that the tests and other users of the library link quickly.
if(ETMSCOPE_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ETMSCOPE_SANITIZE)
  target_compile_options(libetmscope PRIVATE -flto -ffat-lto-objects)
  target_compile_options(etmscope PRIVATE -flto)
  target_link_options(etmscope PRIVATE -flto=auto)
  add_link_options(-fno-lto)
  set(USES_LTO TRUE)
endif()

include(cmake/PublicLibrary.cmake)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(ETMSCOPE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test-data/generator)
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
