// The records that describe and carry CoreSight trace.
#include "test-data/generator/builder_internal.h"

enum {
    LEGACY_FIRST_TRACE_ID = 0x10,
    LEGACY_TRACE_ID_COUNT = 48,
    UNUSED_TRACE_ID = 0x7f,
    TRCAUTHSTATUS_NON_SECURE_DEBUG = 0xcc,
    TS_SOURCE_VIRTUAL_COUNTER = 1,
    HW_ID_SINK_SHIFT = 8,
    HW_ID_MINOR_VERSION_SHIFT = 56,
};

#define TRACE_ID_IS_A_GUESS (UINT64_C(1) << 31)
#define UNKNOWN_PARAMETER UINT64_C(0x1234)

static uint64_t trace_id_word(const struct builder_options *options, const struct trace_unit *unit)
{
    if (!unit->has_trace_id)
        return TRACE_ID_IS_A_GUESS | UNUSED_TRACE_ID;
    if (options->info_version < 2)
        return unit->trace_id;
    return TRACE_ID_IS_A_GUESS | (LEGACY_FIRST_TRACE_ID + 2 * (unit->cpu % LEGACY_TRACE_ID_COUNT));
}

static void pack_parameters(struct packer *out, const struct builder_options *options,
                            const struct trace_unit *unit)
{
    const struct trace_settings *settings = &unit->settings;
    pack_u64(out, settings->config);
    pack_u64(out, trace_id_word(options, unit));
    pack_u64(out, settings->idr0);
    pack_u64(out, settings->idr1);
    if (settings_are_etmv4(settings)) {
        pack_u64(out, settings->idr2);
        pack_u64(out, settings->idr8);
        pack_u64(out, TRCAUTHSTATUS_NON_SECURE_DEBUG);
        if (settings->protocol == PROTOCOL_ETE)
            pack_u64(out, settings->devarch);
        if (options->info_version > 0)
            pack_u64(out, unit->virtual_counter ? TS_SOURCE_VIRTUAL_COUNTER : UINT64_MAX);
    }
    for (unsigned i = 0; i < options->info_extra_words; i++)
        pack_u64(out, UNKNOWN_PARAMETER);
}

static uint64_t block_magic(const struct trace_settings *settings)
{
    if (!settings_are_etmv4(settings))
        return CS_MAGIC_ETMV3;
    return settings->protocol == PROTOCOL_ETE ? CS_MAGIC_ETE : CS_MAGIC_ETMV4;
}

void builder_write_auxtrace_info(struct capture_builder *builder)
{
    const struct builder_options *options = &builder->options;
    struct packer *body = &builder->body;
    pack_u64(body, AUXTRACE_KIND_CORESIGHT);
    pack_u64(body, options->info_version);
    pack_u64(body, (uint64_t)CS_ETM_PMU_TYPE << 32 | options->unit_count);
    pack_u64(body, options->snapshot);
    for (size_t i = 0; i < options->unit_count; i++) {
        const struct trace_unit *unit = &options->units[i];
        struct packer parameters = {0};
        pack_parameters(&parameters, options, unit);
        pack_u64(body, block_magic(&unit->settings));
        pack_u64(body, (uint64_t)unit->cpu);
        if (options->info_version > 0)
            pack_u64(body, parameters.bytes.count / sizeof(uint64_t));
        pack_packer(body, &parameters);
        packer_free(&parameters);
    }
    builder_emit(builder, RECORD_AUXTRACE_INFO, 0);
}

void builder_itrace_start(struct capture_builder *builder, struct builder_origin at)
{
    pack_i32(&builder->body, at.pid);
    pack_i32(&builder->body, at.tid);
    builder_emit_with_trailer(builder, RECORD_ITRACE_START, 0, BUILDER_CS_ETM, at);
}

static void write_hw_id(struct capture_builder *builder, struct builder_origin at, uint64_t word)
{
    pack_u64(&builder->body, word);
    builder_emit_with_trailer(builder, RECORD_AUX_OUTPUT_HW_ID, 0, BUILDER_CS_ETM, at);
}

void builder_hw_id(struct capture_builder *builder, struct builder_origin at, uint8_t trace_id)
{
    write_hw_id(builder, at, trace_id);
}

void builder_hw_id_in_sink(struct capture_builder *builder, struct builder_origin at,
                           uint8_t trace_id, uint32_t sink)
{
    uint64_t version = UINT64_C(1) << HW_ID_MINOR_VERSION_SHIFT;
    write_hw_id(builder, at, version | (uint64_t)sink << HW_ID_SINK_SHIFT | trace_id);
}

void builder_aux(struct capture_builder *builder, struct builder_origin at, uint64_t offset,
                 uint64_t size, uint64_t flags)
{
    pack_u64(&builder->body, offset);
    pack_u64(&builder->body, size);
    pack_u64(&builder->body, flags);
    builder_emit_with_trailer(builder, RECORD_AUX, 0, BUILDER_CS_ETM, at);
}

void builder_ring_bytes(struct capture_builder *builder, struct builder_origin at,
                        const void *bytes, size_t size)
{
    struct trace_ring *ring = &builder->rings[builder_ring_index(builder, at)];
    pack_bytes(&ring->unsaved, bytes, size);
    if (ring->unsaved.failed)
        builder_keep_error(builder, error_no_memory());
}

void builder_piece(struct capture_builder *builder, struct builder_origin at, const void *bytes,
                   size_t size, uint64_t flags)
{
    const struct trace_ring *ring = &builder->rings[builder_ring_index(builder, at)];
    uint64_t start = ring->offset + ring->unsaved.bytes.count;
    builder_ring_bytes(builder, at, bytes, size);
    builder_aux(builder, at, flags & AUX_OVERWRITE ? start + size : start, size, flags);
}

static void write_auxtrace(struct capture_builder *builder, size_t ring_index, uint64_t offset,
                           const void *bytes, size_t size)
{
    static const uint8_t zeros[RECORD_ALIGNMENT];
    const struct builder_options *options = &builder->options;
    size_t padding = padding_for(size, RECORD_ALIGNMENT);
    struct packer *body = &builder->body;
    pack_u64(body, size + padding);
    pack_u64(body, offset);
    pack_u64(body, 0); // the reference, which CoreSight does not use
    pack_u32(body, (uint32_t)ring_index);
    pack_i32(body, options->tid_count ? options->tids[ring_index] : -1);
    pack_i32(body, options->tid_count ? -1 : options->units[ring_index].cpu);
    pack_u32(body, 0);
    builder_emit(builder, RECORD_AUXTRACE, 0);
    builder_keep_error(builder, perf_writer_add_payload(builder->writer, bytes, size));
    builder_keep_error(builder, perf_writer_add_payload(builder->writer, zeros, padding));
}

void builder_auxtrace(struct capture_builder *builder, struct builder_origin at, uint64_t offset,
                      const void *bytes, size_t size)
{
    write_auxtrace(builder, builder_ring_index(builder, at), offset, bytes, size);
}

void builder_save_rings(struct capture_builder *builder)
{
    for (size_t i = 0; i < builder->ring_count; i++) {
        const struct trace_ring *ring = &builder->rings[i];
        const byte_vec *unsaved = &ring->unsaved.bytes;
        if (unsaved->count)
            write_auxtrace(builder, i, ring->offset, unsaved->items, unsaved->count);
    }
}

void builder_end_round(struct capture_builder *builder)
{
    builder_save_rings(builder);
    for (size_t i = 0; i < builder->ring_count; i++) {
        struct trace_ring *ring = &builder->rings[i];
        ring->offset += ring->unsaved.bytes.count;
        packer_clear(&ring->unsaved);
    }
    builder_emit(builder, RECORD_FINISHED_ROUND, 0);
}
