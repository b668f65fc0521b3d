#include "auxtrace/trace_units.h"

#include "auxtrace/metadata_block.h"

#include <inttypes.h>

enum {
    NEWEST_METADATA_VERSION = 2,
    TRACE_ID_MASK = 0x7f,
    TRACEIDR_UNUSED_BIT = 31,
    ETE_ARCHITECTURE_PART = 0x5a13, // TRCDEVARCH[15:0]
    ETMIDR_PTM_BITS = 0x300,
    TS_SOURCE_VIRTUAL = 1,
    // Bit 28, or from Linux 7.0 the interval in bits 7:4.
    ATTR_CONFIG_TIMESTAMPS = 0x100000f0,
};

void trace_settings_settle_protocol(struct trace_settings *settings)
{
    // simpleperf calls a unit ETE whenever it could read TRCDEVARCH.
    if (settings->protocol == PROTOCOL_ETE &&
        bit_field(settings->devarch, 15, 0) != ETE_ARCHITECTURE_PART)
        settings->protocol = PROTOCOL_ETMV4;
    if (settings->protocol == PROTOCOL_ETMV3 &&
        (settings->idr1 & ETMIDR_PTM_BITS) == ETMIDR_PTM_BITS)
        settings->protocol = PROTOCOL_PTM;
}

static void parse_parameters(struct cursor words, struct trace_unit *unit)
{
    struct trace_settings *settings = &unit->settings;
    settings->config = (uint32_t)cursor_u64(&words);
    uint64_t traceidr = cursor_u64(&words);
    unit->trace_id = traceidr & TRACE_ID_MASK;
    unit->has_trace_id = !bit_is_set(traceidr, TRACEIDR_UNUSED_BIT);
    settings->idr0 = (uint32_t)cursor_u64(&words);
    settings->idr1 = (uint32_t)cursor_u64(&words);
    if (settings_are_etmv4(settings)) {
        settings->idr2 = (uint32_t)cursor_u64(&words);
        settings->idr8 = (uint32_t)cursor_u64(&words);
        cursor_u64(&words); // TRCAUTHSTATUS
        if (settings->protocol == PROTOCOL_ETE)
            settings->devarch = (uint32_t)cursor_u64(&words);
        unit->virtual_counter = cursor_u64(&words) == TS_SOURCE_VIRTUAL; // absent before Linux 6.3
    }
    trace_settings_settle_protocol(settings);
}

static struct error *parse_block(struct trace_units *units, struct cursor *words, uint32_t number,
                                 const char *file_name)
{
    struct cursor start = *words;
    uint64_t magic = cursor_u64(&start);
    if (!block_kind_find(magic) && !start.overrun)
        return error_new(ERROR_FORMAT,
                         "%s: CoreSight metadata block %" PRIu32 " (AUXTRACE_INFO version %" PRIu64
                         ") begins with %#" PRIx64 ", which marks no known trace unit; the file "
                         "is damaged, or its perf writes a layout that etmscope does not know",
                         file_name, number, units->metadata_version, magic);

    struct metadata_block block;
    if (!metadata_block_read(words, units->metadata_version, &block) ||
        block.parameters.left < block.kind->least_count * sizeof(uint64_t))
        return error_new(ERROR_FORMAT,
                         "%s: CoreSight metadata block %" PRIu32 " (AUXTRACE_INFO) is too short; "
                         "the file is damaged",
                         file_name, number);
    struct trace_unit unit = {.cpu = (int32_t)block.cpu, .settings.protocol = block.kind->protocol};
    parse_parameters(block.parameters, &unit);
    return trace_units_add(units, &unit);
}

struct error *trace_units_parse(struct trace_units *units, struct cursor words,
                                const char *file_name)
{
    units->metadata_version = cursor_u64(&words);
    uint32_t cpu_count = cursor_u32(&words);
    units->pmu_type = cursor_u32(&words);
    units->is_snapshot = cursor_u64(&words) != 0;
    if (units->metadata_version > NEWEST_METADATA_VERSION)
        return error_new(ERROR_UNSUPPORTED,
                         "%s: the CoreSight metadata (AUXTRACE_INFO) has version %" PRIu64
                         "; this etmscope reads versions 0 to %d",
                         file_name, units->metadata_version, NEWEST_METADATA_VERSION);
    for (uint32_t number = 0; number < cpu_count; number++)
        TRY(parse_block(units, &words, number, file_name));
    return NULL;
}

static struct trace_unit *unit_of_cpu(const struct trace_units *units, int32_t cpu)
{
    size_t number = table_get_number(&units->by_cpu, (uint32_t)cpu, 0);
    return number ? &units->units.items[number - 1] : NULL;
}

struct error *trace_units_add(struct trace_units *units, const struct trace_unit *unit)
{
    if (!unit_of_cpu(units, unit->cpu))
        TRY_ALLOC(VEC_PUSH(&units->units, *unit) &&
                  table_put_number(&units->by_cpu, (uint32_t)unit->cpu, 0, units->units.count));
    return NULL;
}

struct error *trace_units_set_hw_id(struct trace_units *units, int32_t cpu, uint64_t hw_id,
                                    const char *file_name)
{
    uint32_t major = bit_field(hw_id, 63, 60);
    uint32_t minor = bit_field(hw_id, 59, 56);
    if (major > 0)
        return error_new(ERROR_UNSUPPORTED,
                         "%s: an AUX_OUTPUT_HW_ID record has version %" PRIu32 ".%" PRIu32
                         "; this etmscope reads version 0",
                         file_name, major, minor);
    struct trace_unit *unit = unit_of_cpu(units, cpu);
    if (!unit)
        return NULL;
    if (!units->has_hw_ids) {
        VEC_FOR (other, &units->units)
            other->has_trace_id = false;
        units->has_hw_ids = true;
    }

    uint8_t trace_id = hw_id & TRACE_ID_MASK;
    uint32_t sink = minor >= 1 ? bit_field(hw_id, 39, 8) : 0;
    if (unit->has_trace_id && (unit->trace_id != trace_id || unit->sink != sink))
        return error_new(ERROR_FORMAT,
                         "%s: AUX_OUTPUT_HW_ID records give CPU %" PRId32 " both trace ID %#x on "
                         "sink %#" PRIx32 " and %#x on sink %#" PRIx32 "; record again, with no "
                         "other CoreSight session running",
                         file_name, cpu, unit->trace_id, unit->sink, trace_id, sink);
    unit->trace_id = trace_id;
    unit->sink = sink;
    unit->has_trace_id = true;
    return NULL;
}

void trace_units_apply_attr_config(struct trace_units *units, uint64_t config)
{
    VEC_FOR (unit, &units->units) {
        if (settings_are_etmv4(&unit->settings) && config & ATTR_CONFIG_TIMESTAMPS)
            unit->settings.config |= TRCCONFIGR_TIMESTAMPS;
    }
}

const struct trace_unit *trace_units_find_cpu(const struct trace_units *units, int32_t cpu)
{
    return unit_of_cpu(units, cpu);
}

const struct trace_unit *trace_units_find_id(const struct trace_units *units, uint8_t trace_id,
                                             int32_t reader_cpu)
{
    const struct trace_unit *reader = unit_of_cpu(units, reader_cpu);
    if (reader && !reader->has_trace_id)
        reader = NULL;
    if (reader && reader->trace_id == trace_id)
        return reader;

    const struct trace_unit *owner = NULL;
    VEC_FOR (unit, &units->units) {
        if (!unit->has_trace_id || unit->trace_id != trace_id ||
            (reader && unit->sink != reader->sink))
            continue;
        if (owner)
            return NULL; // it could be either's
        owner = unit;
    }
    return owner;
}

void trace_units_free(struct trace_units *units)
{
    VEC_FREE(&units->units);
    table_free(&units->by_cpu);
}
