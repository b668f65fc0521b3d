find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libelf libdw zlib) # libelf needs zlib anyway
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(TRACEEVENT REQUIRED IMPORTED_TARGET libtraceevent)
pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c)

# OpenCSD's pkg-config file leaves out the library of its C API.
find_path(OPENCSD_INCLUDE_DIR opencsd/c_api/opencsd_c_api.h REQUIRED)
find_library(OPENCSD_C_API_LIBRARY opencsd_c_api REQUIRED)
find_library(OPENCSD_LIBRARY opencsd REQUIRED)
add_library(OpenCSD::OpenCSD INTERFACE IMPORTED)
target_include_directories(OpenCSD::OpenCSD INTERFACE ${OPENCSD_INCLUDE_DIR})
target_link_libraries(OpenCSD::OpenCSD INTERFACE ${OPENCSD_C_API_LIBRARY} ${OPENCSD_LIBRARY})

# Every other library stands behind one source file. If the library is missing, or the build is
# minimal, SOURCE_absent.c takes that file's place, and says by name what was left out.
macro(optional_feature source is_found libraries)
  if(${is_found} AND NOT ETMSCOPE_MINIMAL)
    list(APPEND optional_libraries ${libraries})
  else()
    message(STATUS "Left out: ${source}.c")
    list(APPEND left_out_sources ${PROJECT_SOURCE_DIR}/${source}.c)
    list(APPEND stand_in_sources ${PROJECT_SOURCE_DIR}/${source}_absent.c)
  endif()
endmacro()

pkg_check_modules(ZSTD IMPORTED_TARGET libzstd)
optional_feature(auxtrace/decompressor ZSTD_FOUND PkgConfig::ZSTD)
optional_feature(machine/zstd ZSTD_FOUND PkgConfig::ZSTD)

pkg_check_modules(LIBARCHIVE IMPORTED_TARGET libarchive)
optional_feature(auxtrace/tarball LIBARCHIVE_FOUND PkgConfig::LIBARCHIVE)

pkg_check_modules(INIH IMPORTED_TARGET inih)
optional_feature(auxtrace/ini_file INIH_FOUND PkgConfig::INIH)

find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h)
find_library(IBERTY_LIBRARY iberty)
if(IBERTY_INCLUDE_DIR AND IBERTY_LIBRARY)
  set(IBERTY_FOUND TRUE)
endif()
optional_feature(machine/demangle IBERTY_FOUND "${IBERTY_LIBRARY}")

pkg_check_modules(LZMA IMPORTED_TARGET liblzma)
optional_feature(machine/xz LZMA_FOUND PkgConfig::LZMA)

# Only its header is needed here: the library is loaded when it is first asked for a file.
pkg_check_modules(DEBUGINFOD libdebuginfod)
optional_feature(machine/debuginfod DEBUGINFOD_FOUND "${CMAKE_DL_LIBS}")

pkg_check_modules(TRACEFS IMPORTED_TARGET libtracefs)
optional_feature(live/instance TRACEFS_FOUND PkgConfig::TRACEFS)
pkg_check_modules(PROTOBUFC IMPORTED_TARGET libprotobuf-c)
find_program(PROTOBUFC_COMPILER protoc-c)
if(PROTOBUFC_FOUND AND PROTOBUFC_COMPILER AND NOT ETMSCOPE_MINIMAL)
  set(WRITES_PERFETTO TRUE)
endif()
optional_feature(export/views/perfetto_packets WRITES_PERFETTO PkgConfig::PROTOBUFC)

pkg_check_modules(LIBBPF IMPORTED_TARGET libbpf>=1.0)
find_program(BPF_COMPILER clang)
if(LIBBPF_FOUND AND BPF_COMPILER AND NOT ETMSCOPE_MINIMAL)
  set(HAS_BPF_PROGRAM TRUE)
endif()
optional_feature(live/argument_probe HAS_BPF_PROGRAM PkgConfig::LIBBPF)
