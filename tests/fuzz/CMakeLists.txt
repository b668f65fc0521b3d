# The libFuzzer program, for scripts/fuzz. It holds the commands, and calls their main().
file(GLOB target_sources CONFIGURE_DEPENDS *.c)
list(FILTER target_sources EXCLUDE REGEX "/test_[^/]*$")
get_target_property(program_sources etmscope SOURCES)
get_target_property(program_definitions etmscope COMPILE_DEFINITIONS)
get_target_property(program_libraries etmscope LINK_LIBRARIES)

add_executable(etmscope-fuzz tools/etmscope_fuzz.c ${target_sources} ${program_sources})
set_source_files_properties(${PROJECT_SOURCE_DIR}/cmd/main.c PROPERTIES
  COMPILE_DEFINITIONS main=etmscope_main COMPILE_OPTIONS -Wno-missing-prototypes)
target_compile_definitions(etmscope-fuzz PRIVATE ${program_definitions})
target_link_libraries(etmscope-fuzz PRIVATE ${program_libraries})
target_link_options(etmscope-fuzz PRIVATE -fsanitize=fuzzer)
