// The layout of the tar file that `etmscope archive` writes; docs/captures.md describes it.
// Later releases must open what this one writes, so a name here never changes its meaning.
#pragma once

enum {
    ARCHIVE_FORMAT_VERSION = 1 // rises only when an older reader would get a wrong result
};

#define ARCHIVE_MANIFEST "etmscope-archive.json"
#define ARCHIVE_CAPTURE "perf.data" // a file or a directory
#define ARCHIVE_BUILDID_DIR "buildid"
#define ARCHIVE_SYMFS "symfs"
#define ARCHIVE_VMLINUX "vmlinux"
#define ARCHIVE_KALLSYMS "kallsyms"
#define ARCHIVE_KCORE_DIR "kcore_dir"
#define ARCHIVE_GUEST_VMLINUX "guest-vmlinux"
#define ARCHIVE_GUEST_KALLSYMS "guest-kallsyms"
