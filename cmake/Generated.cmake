# The library's sources that are made at build time.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

if(WRITES_PERFETTO)
  add_custom_command(OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
    COMMAND ${PROTOBUFC_COMPILER} --c_out=${generated} perfetto.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/export/views
    DEPENDS ${PROJECT_SOURCE_DIR}/export/views/perfetto.proto VERBATIM)
  target_sources(libetmscope PRIVATE ${generated}/perfetto.pb-c.c)
  set_source_files_properties(${generated}/perfetto.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(libetmscope SYSTEM PRIVATE ${generated})
endif()

# The HTML report's page. Its scripts share one scope, in which main.js must come last.
set(page_folder ${PROJECT_SOURCE_DIR}/export/views/page)
set(page_scripts common.js data.js summary.js threads.js lanes.js timeline.js frames.js flame.js
                 functions.js code.js main.js)
list(TRANSFORM page_scripts PREPEND ${page_folder}/ OUTPUT_VARIABLE page_script_paths)
add_custom_command(OUTPUT ${generated}/html_page_text.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} "-DSCRIPTS=${page_scripts}"
          -DOUTPUT=${generated}/html_page_text.c -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  DEPENDS ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake ${page_folder}/page.html
          ${page_folder}/page.css ${page_script_paths} VERBATIM)
target_sources(libetmscope PRIVATE ${generated}/html_page_text.c)

# The BPF program, as a list of bytes for live/argument_probe.c. -g gives the types of its maps.
if(HAS_BPF_PROGRAM)
  list(TRANSFORM LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE libbpf_flags)
  add_custom_command(OUTPUT ${generated}/arguments.bpf.inc
    COMMAND ${BPF_COMPILER} -target bpf -O2 -g -fdebug-compilation-dir=. -Wall -I . ${libbpf_flags}
            -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
            --sysroot=${CMAKE_SYSROOT}/
            -c live/bpf/arguments.bpf.c -o ${generated}/arguments.bpf.o
    COMMAND od -An -v -tu1 ${generated}/arguments.bpf.o
            | sed "s/[0-9][0-9]*/&,/g" > ${generated}/arguments.bpf.inc
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS live/bpf/arguments.bpf.c live/bpf/arguments.h VERBATIM)
  target_sources(libetmscope PRIVATE ${generated}/arguments.bpf.inc)
  target_include_directories(libetmscope SYSTEM PRIVATE ${generated})
endif()
