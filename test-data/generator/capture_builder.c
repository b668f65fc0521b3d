// The builder's life, and the steps that all its records share.
#include "test-data/generator/builder_internal.h"

enum {
    FIRST_EVENT_ID = 100
};

void builder_keep_error(struct capture_builder *builder, struct error *error)
{
    if (builder->error)
        error_free(error);
    else
        builder->error = error;
}

size_t builder_ring_index(struct capture_builder *builder, struct builder_origin at)
{
    const struct builder_options *options = &builder->options;
    for (size_t i = 0; i < builder->ring_count; i++) {
        if (options->tid_count ? options->tids[i] == at.tid : options->units[i].cpu == at.cpu)
            return i;
    }
    builder_keep_error(builder, error_new(ERROR_USAGE, "%s: thread %d on CPU %d is not recorded",
                                          builder->path, at.tid, at.cpu));
    return 0;
}

uint64_t builder_event_id(const struct capture_builder *builder, enum builder_event event,
                          size_t ring_index)
{
    return FIRST_EVENT_ID + event * builder->ring_count + ring_index;
}

uint64_t builder_sample_type(const struct capture_builder *builder, enum builder_event event)
{
    uint64_t common = SAMPLE_IP | SAMPLE_TID | SAMPLE_IDENTIFIER;
    if (!builder->options.untimed)
        common |= SAMPLE_TIME;
    switch (event) {
    case BUILDER_CS_ETM:
        return common | SAMPLE_CPU;
    case BUILDER_DUMMY:
        return builder->options.switches ? common | SAMPLE_CPU : common;
    default:
        return common | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_RAW |
               (builder->options.cgroups ? SAMPLE_CGROUP : 0);
    }
}

static bool can_write_body(struct capture_builder *builder)
{
    if (builder->body.failed)
        builder_keep_error(builder, error_no_memory());
    return !builder->error;
}

void builder_emit(struct capture_builder *builder, uint32_t type, uint16_t misc)
{
    const byte_vec *body = &builder->body.bytes;
    if (can_write_body(builder))
        builder->error =
            perf_writer_add_record(builder->writer, type, misc, body->items, body->count);
    packer_clear(&builder->body);
}

void builder_emit_feature(struct capture_builder *builder, enum feature_bit bit)
{
    const byte_vec *body = &builder->body.bytes;
    if (can_write_body(builder))
        builder->error = perf_writer_add_feature(builder->writer, bit, body->items, body->count);
    packer_clear(&builder->body);
}

void builder_emit_with_trailer(struct capture_builder *builder, uint32_t type, uint16_t misc,
                               enum builder_event event, struct builder_origin at)
{
    // perf leaves the trailer of a record that it makes up zero, so it reads as the first event's.
    bool made_up = event == BUILDER_DUMMY && !at.time_ns;
    uint64_t id = made_up ? 0 : builder_event_id(builder, event, builder_ring_index(builder, at));
    uint64_t sample_type = builder_sample_type(builder, made_up ? BUILDER_CS_ETM : event);
    if (made_up)
        at = (struct builder_origin){0};

    struct packer *body = &builder->body;
    pack_i32(body, at.pid);
    pack_i32(body, at.tid);
    if (sample_type & SAMPLE_TIME)
        pack_u64(body, at.time_ns);
    if (sample_type & SAMPLE_CPU)
        pack_u64(body, (uint32_t)at.cpu);
    pack_u64(body, id);
    builder_emit(builder, type, misc);
}

static struct error *start_file(struct capture_builder *builder, const char *path)
{
    const struct builder_options *options = &builder->options;
    size_t ring_count = options->tid_count ? options->tid_count : options->unit_count;
    if (!options->unit_count)
        return error_new(ERROR_USAGE, "%s: a capture needs at least one trace unit", path);
    TRY_ALLOC(builder->rings = calloc(ring_count, sizeof(*builder->rings)));
    builder->ring_count = ring_count;
    TRY_ALLOC(builder->path = strdup(path));
    builder->file = fopen(path, "wb");
    if (!builder->file)
        return error_from_errno("cannot create %s", path);
    TRY(perf_writer_new(builder->file, builder->path, options->form, &builder->writer));
    builder_write_header(builder);
    return TAKE(builder->error);
}

struct error *builder_open(const char *path, const struct builder_options *options,
                           struct capture_builder **out)
{
    struct capture_builder *builder = calloc(1, sizeof(*builder));
    TRY_ALLOC(builder);
    builder->options = *options;
    struct error *error = start_file(builder, path);
    if (error)
        builder_free(builder);
    else
        *out = builder;
    return error;
}

struct error *builder_finish(struct capture_builder *builder)
{
    builder_end_round(builder);
    // perf gathers build IDs by reading its output again, which it cannot do with a pipe.
    if (builder->options.form == PERF_FORM_FILE && !builder->options.buildid_mmap) {
        pack_packer(&builder->body, &builder->build_ids);
        if (builder->body.bytes.count)
            builder_emit_feature(builder, FEATURE_BUILD_ID);
    }
    TRY(TAKE(builder->error));
    TRY(perf_writer_finish(builder->writer));
    if (fclose(TAKE(builder->file)) != 0)
        return error_from_errno("cannot write %s", builder->path);
    return NULL;
}

void builder_free(struct capture_builder *builder)
{
    if (!builder)
        return;
    perf_writer_free(builder->writer);
    if (builder->file)
        fclose(builder->file);
    for (size_t i = 0; i < builder->ring_count; i++)
        packer_free(&builder->rings[i].unsaved);
    free(builder->rings);
    packer_free(&builder->body);
    packer_free(&builder->build_ids);
    error_free(builder->error);
    free(builder->path);
    free(builder);
}
