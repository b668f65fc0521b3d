# The library's sources that are made at build time.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

if(WRITES_PERFETTO)
  add_custom_command(OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
    COMMAND ${PROTOBUFC_COMPILER} --c_out=${generated} perfetto.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/export
    DEPENDS ${PROJECT_SOURCE_DIR}/export/perfetto.proto VERBATIM)
  target_sources(libetmscope PRIVATE ${generated}/perfetto.pb-c.c)
  set_source_files_properties(${generated}/perfetto.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(libetmscope SYSTEM PRIVATE ${generated})
endif()
