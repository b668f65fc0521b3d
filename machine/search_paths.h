// The places in which the user says that the traced code is.
#pragma once

#include "base/error.h"

/** Where to look. Any may be NULL; the strings must outlive the machine. */
struct search_paths {
    const char *buildid_dir;
    bool buildid_dir_is_default; // then a file in it is taken by its build ID only
    const char *symfs;           // stands for the traced machine's root
    const char *const *symdirs;
    size_t symdir_count;
    const char *vmlinux;
    const char *kcore_dir; // holds kcore, kallsyms and modules, as `perf record --kcore` saves them
    const char *kallsyms;
    const char *guest_vmlinux;
    const char *guest_kallsyms;
    const char *capture_path; // a JIT's files may lie beside it
    bool uses_debuginfod;     // the servers in $DEBUGINFOD_URLS, which libdebuginfod reads itself
    bool keeps_mangled_names;
};

/** Fails if a place is not there, since a slip would otherwise show only as missing code. */
MUST_CHECK struct error *search_paths_check(const struct search_paths *search);

/** The same for `vmlinux`, which may be a plain path or, as in perf, one inside `symfs`. */
MUST_CHECK struct error *search_paths_check_vmlinux(const struct search_paths *search);
