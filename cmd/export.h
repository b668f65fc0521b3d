// What the formats of `export` share. Each is a function in a file of its own, and a row of the
// table in export.c.
#pragma once

#include "base/output_file.h"
#include "cmd/command.h"

struct export_settings {
    const struct export_format *format;
    const char *output_path;
    uint64_t max_stack; // 0: the format's default
    const char *binary; // for binaries_choose(); NULL if it was not given
    const char *address_base;
};

/** The options that only some formats have a use for. */
enum {
    TAKES_MAX_STACK = 1 << 0,
    TAKES_BINARY = 1 << 1,
    TAKES_ADDRESS_BASE = 1 << 2,
};

struct export_format {
    const char *name;
    const char *help;
    unsigned takes;
    /** The input is open, and may be a counts file. It writes, and ends with export_finish(). */
    struct error *(*run)(struct session *session, const struct export_settings *settings);
};

typedef struct error *export_writer_fn(void *context, struct output *output);

/** Makes the file at @path from what @write gives, or leaves what was there. */
MUST_CHECK struct error *export_write_file(const char *path, export_writer_fn *write,
                                           void *context);

/** The same for a counts file. It settles @sum. */
MUST_CHECK struct error *export_write_sum(const char *path, struct sum *sum);

/** Closes the session. With no @instructions nothing was written, and the exit status says so. */
MUST_CHECK struct error *export_finish(struct session *session, uint64_t instructions);

struct error *export_folded(struct session *session, const struct export_settings *settings);
struct error *export_autofdo(struct session *session, const struct export_settings *settings);
struct error *export_bolt(struct session *session, const struct export_settings *settings);
struct error *export_llvm(struct session *session, const struct export_settings *settings);
struct error *export_lcov(struct session *session, const struct export_settings *settings);
struct error *export_perfetto(struct session *session, const struct export_settings *settings);
struct error *export_counts(struct session *session, const struct export_settings *settings);
struct error *export_html(struct session *session, const struct export_settings *settings);
