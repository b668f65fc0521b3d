# The .deb that CPack makes: see scripts/package.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The etmscope project")
set(CPACK_PACKAGE_DESCRIPTION
  "Says which instructions each thread ran, from the trace that perf, simpleperf
or a debugger recorded. Holds the program, the library and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has ldconfig run
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf, libdebuginfod1")

# OpenCSD's structs change under one soname, so only the release that was built against will do.
foreach(part MAJOR MINOR PATCH)
  file(STRINGS ${OPENCSD_INCLUDE_DIR}/opencsd/ocsd_if_version.h line
       REGEX "^#define OCSD_VER_${part} ")
  string(REGEX MATCH "0x[0-9a-fA-F]+" number "${line}")
  math(EXPR opencsd_${part} ${number})
endforeach()
set(opencsd_series ${opencsd_MAJOR}.${opencsd_MINOR})
math(EXPR opencsd_next_patch "${opencsd_PATCH} + 1")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  "libopencsd${opencsd_MAJOR} (>= ${opencsd_series}.${opencsd_PATCH})"
  "libopencsd${opencsd_MAJOR} (<< ${opencsd_series}.${opencsd_next_patch}~)")

include(CPack)
