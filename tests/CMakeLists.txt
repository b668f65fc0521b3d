# Each tests/FOLDER/test_NAME.c is one cmocka program, and the ctest test FOLDER/NAME.
# Other C files in FOLDER are helpers, and are linked into each of its programs.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Tests start these programs by their paths, so in a cross build each gets a script that emulates it.
set(program_path $<TARGET_FILE:etmscope>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(program_path ${PROJECT_BINARY_DIR}/emulated/etmscope)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  foreach(name etmscope etmscope-simulate)
    configure_file(support/emulated.in ${PROJECT_BINARY_DIR}/emulated/${name} @ONLY)
  endforeach()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC generator PkgConfig::CMOCKA)
target_compile_definitions(test_support PRIVATE
  ETMSCOPE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" ETMSCOPE_PROGRAM="${program_path}")

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
# These make their input with the library that they test, so they are left out with it.
foreach(name decompressor tarball)
  if(${PROJECT_SOURCE_DIR}/auxtrace/${name}.c IN_LIST left_out_sources)
    message(STATUS "Skipped: the test auxtrace/${name}")
    list(REMOVE_ITEM test_sources auxtrace/test_${name}.c)
  endif()
endforeach()

foreach(source ${test_sources})
  string(REGEX REPLACE "^(.*)/test_(.*)\\.c$" "\\1/\\2" name ${source})
  string(REPLACE "/" "_" program test_${name})
  get_filename_component(folder ${source} DIRECTORY)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")

  add_executable(${program} ${source} ${helpers})
  target_link_libraries(${program} PRIVATE test_support)
  if(folder STREQUAL api)
    target_link_libraries(${program} PRIVATE etmscope::shared)
  endif()
  add_dependencies(${program} etmscope)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp)
  # No test asks a server, and AutoFDO's tools leave no logs in /tmp.
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT DEBUGINFOD_URLS= GLOG_logtostderr=1)
endforeach()

add_executable(etmscope-case ${PROJECT_SOURCE_DIR}/test-data/generator/tools/etmscope_case.c)
target_link_libraries(etmscope-case PRIVATE generator)

add_executable(etmscope-corrupt fuzz/tools/etmscope_corrupt.c)
target_include_directories(etmscope-corrupt PRIVATE ${PROJECT_SOURCE_DIR})

if(CMAKE_C_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
  add_subdirectory(fuzz)
endif()
