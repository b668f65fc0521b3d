// Looks for the file that a capture names, and refuses any that cannot be the one that ran.
#pragma once

#include "base/gap.h"
#include "machine/search.h"
#include "machine/search_paths.h"
#include "machine/symdir.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum image_kind {
    IMAGE_FILE,
    IMAGE_VDSO,
    IMAGE_KERNEL,
    IMAGE_MODULE,
    IMAGE_KERNEL_CODE, // made as the kernel ran: a BPF program, or a trampoline
    IMAGE_GUEST_KERNEL,
    IMAGE_JIT,       // all the code in a JIT's dump
    IMAGE_ANONYMOUS, // memory with no file behind it
};

/** What the capture says of a file. */
struct image_identity {
    enum image_kind kind;
    const char *name; // as recorded: a path, or something in brackets
    struct build_id build_id;
    uint64_t instance; // the address of a module or of kernel code; the PID of a JIT or its memory
};

struct finder {
    struct search_paths paths;
    bool wants_arm; // the capture has CoreSight trace, so the host's own binaries are no use
    bool is_for_simpleperf; // whose users have neither `perf archive` nor --kcore
    bool has_read_symdirs;
    symdir_index symdirs;
    bool has_read_cache_list;
    symdir_index cache_list; // the build_id_list of a binary_cache that is given as --symfs
};

struct finding {
    struct elf_file *file; // or else:
    enum gap_reason fault; // GAP_WRONG_CODE if a file was found and refused
    char *problem;         // the cause and the remedy
};

/** Fails only for want of memory. The caller owns what @finding then holds. */
MUST_CHECK struct error *finder_find(struct finder *finder, const struct image_identity *wanted,
                                     struct finding *finding);

/** The path of the file that a JIT wrote as @name, or NULL. The caller frees it. */
char *finder_find_side_file(const struct finder *finder, const char *name);

/** Whether `perf inject --jit` made the file @name, for one piece of a JIT's code. */
bool name_is_jitted(const char *name);

/** Reads the folders when it is first called. */
const symdir_index *finder_symdirs(struct finder *finder);

/** Ends a remedy for kernel code: ", or record with --kcore", if the recorder has that. */
const char *finder_or_kcore(const struct finder *finder);

void finder_free(struct finder *finder);

/** Whether two paths or names, such as /lib/snd-pcm.ko.xz and [snd_pcm], are one module's. */
bool module_names_equal(const char *a, const char *b);
