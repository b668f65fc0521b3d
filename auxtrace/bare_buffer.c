#include "auxtrace/bare_buffer.h"

#include <fnmatch.h>

#define READ_BYTES (64 * KIB)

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

static struct error *find_ids(const struct source *frames, bool has_bytes[TRACE_ID_COUNT + 1])
{
    uint8_t bytes[READ_BYTES];
    uint8_t id = TRACE_ID_NOT_YET_SEEN;
    for (uint64_t offset = 0; offset < frames->size; offset += READ_BYTES) {
        size_t size = (size_t)min_u64(READ_BYTES, frames->size - offset);
        TRY(source_read(frames, offset, bytes, size));
        for (size_t at = 0; at + FRAME_BYTES <= size; at += FRAME_BYTES) {
            if (has_bytes[id] && !frame_changes_id(bytes + at))
                continue;
            struct frame_contents contents;
            frame_unpack(bytes + at, &id, &contents);
            for (size_t i = 0; i < contents.count; i++)
                has_bytes[contents.owners[i]] = true;
        }
    }
    return NULL;
}

static struct error *add_unit_for_each_id(struct snapshot_buffer *buffer, struct trace_unit unit,
                                          note_list *notes)
{
    bool has_bytes[TRACE_ID_COUNT + 1] = {false};
    TRY(find_ids(buffer->bytes, has_bytes));
    for (unit.trace_id = 0; unit.trace_id < TRACE_ID_COUNT; unit.trace_id++) {
        unit.cpu = (int32_t)buffer->units.count;
        if (trace_id_is_source(unit.trace_id) && has_bytes[unit.trace_id])
            TRY_ALLOC(VEC_PUSH(&buffer->units, unit));
    }
    if (buffer->units.count == 0 && buffer->bytes->size)
        notes_add(notes, "no frame of %s names a trace ID; if it has no frames, use --raw stream",
                  buffer->bytes->name);
    return NULL;
}

struct error *bare_buffer_read(struct snapshot *snapshot, const char *path,
                               const struct bare_options *options, const char *temp_dir,
                               note_list *notes)
{
    struct trace_unit unit = {0};
    TRY(bare_options_describe_unit(options, &unit));
    TRY(snapshot_add_buffer(snapshot, path, options->framing, temp_dir, notes));
    struct snapshot_buffer *buffer = VEC_LAST(&snapshot->buffers);
    snapshot->name = buffer->bytes->name;
    if (!buffer->is_raw)
        TRY(add_unit_for_each_id(buffer, unit, notes));
    if (buffer->units.count == 0)
        TRY_ALLOC(VEC_PUSH(&buffer->units, unit));
    return NULL;
}
