#include "export/code/profile_text.h"

#include <inttypes.h>

struct address_base profile_format_base(enum profile_format format)
{
    return (struct address_base){.kind = format == FORMAT_AUTOFDO ? BASE_FIRST_LOAD : BASE_VADDR};
}

/** AutoFDO files a branch under its source. llvm-profgen counts entries by its target. */
static bool keeps_branch(enum profile_format format, const struct profile_entry *branch)
{
    return (format == FORMAT_AUTOFDO ? branch->from : branch->to) != PROFILE_OUTSIDE;
}

static uint64_t address_or(uint64_t address, uint64_t outside)
{
    return address == PROFILE_OUTSIDE ? outside : address;
}

static void write_run_list(const struct profile *profile, struct output *output)
{
    output_printf(output, "%zu\n", profile->runs.count);
    VEC_FOR (run, &profile->runs)
        output_printf(output, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", run->from, run->to,
                      run->count);
}

static void write_branch_list(const struct profile *profile, enum profile_format format,
                              struct output *output)
{
    uint64_t outside = format == FORMAT_LLVM ? 1 : 0; // llvm-profgen's own mark for such code
    size_t count = 0;
    VEC_FOR (branch, &profile->branches)
        count += keeps_branch(format, branch);
    output_printf(output, "%zu\n", count);
    VEC_FOR (branch, &profile->branches) {
        if (keeps_branch(format, branch))
            output_printf(output, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n",
                          address_or(branch->from, outside), address_or(branch->to, outside),
                          branch->count);
    }
}

static void write_bolt(const struct profile *profile, struct output *output)
{
    VEC_FOR (run, &profile->runs)
        output_printf(output, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", run->from, run->to,
                      run->count);
    // The last number counts mispredictions, of which trace says nothing.
    VEC_FOR (branch, &profile->branches)
        output_printf(output, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " 0\n",
                      address_or(branch->from, 0), address_or(branch->to, 0), branch->count);
}

void profile_write(const struct profile *profile, enum profile_format format, struct output *output)
{
    if (format == FORMAT_BOLT) {
        write_bolt(profile, output);
        return;
    }
    write_run_list(profile, output);
    if (format == FORMAT_AUTOFDO)
        output_string(output, "0\n"); // counts of single addresses, which the runs imply
    write_branch_list(profile, format, output);
}
