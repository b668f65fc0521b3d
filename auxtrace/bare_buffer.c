#include "auxtrace/bare_buffer.h"

#include "auxtrace/sync_survey.h"

#include <fnmatch.h>
#include <stdio.h>

/** Registers that are often listed beside the others, and change nothing. */
static bool is_needless(const char *assignment)
{
    static const char *const patterns[] = {"TRCIDR[3-79][=(]*", "TRCIDR1[0-3][=(]*",
                                           "TRCAUTHSTATUS[=(]*"};
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        if (fnmatch(patterns[i], assignment, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

struct error *bare_options_set_register(struct bare_options *options, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    uint64_t value = 0;
    if (!equals || !c_number_parse(equals + 1, &value))
        return error_new(ERROR_USAGE, "--reg %s: give a name and a number, as in TRCCONFIGR=0x8c1",
                         assignment);
    char *key = strndup(assignment, (size_t)(equals - assignment));
    TRY_ALLOC(key);
    enum trace_register which = register_find(key);
    free(key);
    options->is_described = true;
    if (which < REGISTER_COUNT) {
        options->registers.values[which] = (uint32_t)value;
        options->registers.is_given[which] = true;
    } else if (!is_needless(assignment)) {
        return error_new(ERROR_USAGE,
                         "--reg %s: the registers are TRCCONFIGR, TRCTRACEIDR, TRCIDR0, TRCIDR1, "
                         "TRCIDR2, TRCIDR8 and TRCDEVARCH, or for ETMv3 and PTM ETMCR, "
                         "ETMTRACEIDR, ETMIDR and ETMCCER",
                         assignment);
    }
    return NULL;
}

struct error *bare_options_set_core(struct bare_options *options, const char *type)
{
    options->is_described = true;
    if (core_profile_find(type, &options->profile))
        return NULL;
    return error_new(ERROR_USAGE,
                     "--core %s: name a core such as Cortex-M7, or an architecture such as "
                     "ARMv8-M",
                     type);
}

/** The name of a register from @first up to @end that @set has, or NULL. */
static const char *any_given(const struct register_set *set, enum trace_register first,
                             enum trace_register end)
{
    for (enum trace_register which = first; which < end; which++) {
        if (set->is_given[which])
            return register_name(which);
    }
    return NULL;
}

struct error *bare_options_describe_unit(const struct bare_options *options,
                                         struct trace_unit *unit)
{
    const struct register_set *set = &options->registers;
    const char *newer = any_given(set, 0, REGISTER_ETMCR);
    const char *older = any_given(set, REGISTER_ETMCR, REGISTER_COUNT);
    if (newer && older)
        return error_new(ERROR_USAGE,
                         "--reg: %s belongs to ETMv4 and ETE, but %s to ETMv3 and PTM; give the "
                         "registers of one trace unit",
                         newer, older);
    enum trace_protocol protocol = older ? PROTOCOL_ETMV3 : PROTOCOL_ETMV4;
    // ETMv4 has a TRCDEVARCH too, so its value decides whose defaults apply.
    if (set->is_given[REGISTER_TRCDEVARCH])
        protocol = register_set_unit(set, PROTOCOL_ETE).settings.protocol;
    *unit = register_set_unit(set, protocol);
    unit->settings.profile = options->profile;
    return NULL;
}

static struct error *add_unit_for_each_id(struct snapshot_buffer *buffer, struct trace_unit unit)
{
    struct id_survey by_id[TRACE_ID_COUNT] = {0};
    TRY(sync_survey_ids(buffer->bytes, unit.settings.protocol, by_id));
    for (unit.trace_id = 0; unit.trace_id < TRACE_ID_COUNT; unit.trace_id++) {
        unit.cpu = (int32_t)buffer->units.count;
        if (by_id[unit.trace_id].syncs)
            TRY_ALLOC(VEC_PUSH(&buffer->units, unit));
        else
            buffer->is_other_trace[unit.trace_id] = by_id[unit.trace_id].bytes > 0;
    }
    return NULL;
}

static void note_skipped_ids(const struct snapshot_buffer *buffer, note_list *notes)
{
    char list[TRACE_ID_COUNT * sizeof(" 0x00")];
    char *end = list;
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++) {
        if (buffer->is_other_trace[id])
            end += snprintf(end, sizeof(" 0x00"), " %#x", id);
    }
    if (end > list && buffer->units.count)
        notes_add(notes,
                  "%s: trace with no sync point is skipped, under trace ID%s. It is too short, or "
                  "from another kind of source",
                  buffer->bytes->name, list);
}

struct error *bare_buffer_read(struct snapshot *snapshot, const char *path,
                               const struct bare_options *options, const char *temp_dir,
                               note_list *notes)
{
    struct trace_unit unit = {0};
    TRY(bare_options_describe_unit(options, &unit));
    AUTO(source_free) struct source *file = NULL;
    TRY(source_open(path, temp_dir, NULL, &file));
    enum framing best = options->framing;
    TRY(sync_survey_framing(file, unit.settings.protocol, &best));
    TRY(snapshot_add_buffer(snapshot, &file, options->framing, temp_dir));
    struct snapshot_buffer *buffer = VEC_LAST(&snapshot->buffers);
    snapshot->name = buffer->bytes->name;
    if (buffer->is_raw)
        TRY_ALLOC(VEC_PUSH(&buffer->units, unit));
    else
        TRY(add_unit_for_each_id(buffer, unit));

    if (best == options->framing) {
        note_skipped_ids(buffer, notes);
        return NULL;
    }
    snapshot->better_framing = framing_names[best];
    notes_add(notes,
              "%s does not look like --raw %s, so what is decoded from it may be false. It syncs "
              "as --raw %s",
              snapshot->name, framing_names[options->framing], snapshot->better_framing);
    return NULL;
}
