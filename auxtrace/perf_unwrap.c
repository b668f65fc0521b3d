#include "auxtrace/perf_unwrap.h"

#include <inttypes.h>

#define WALK_READ_AHEAD (32 * KIB)
#define ZSTD_FRAME_MAGIC UINT32_C(0xfd2fb528)

struct walk {
    struct unwrapper *unwrapper;
    const char *name;
    record_visitor_fn *visit;
    void *context;
    struct record_reader outer;
    struct record_reader inner; // over what has been expanded so far
    bool is_compressed;
    bool is_stream_damaged;
    struct extent joined; // the bodies of the SPLIT records since the last SPLIT_END
};

static struct error *need_spool(const struct unwrapper *unwrapper, struct expansion *expansion)
{
    return expansion->spool
               ? NULL
               : source_create_spool(unwrapper->name, unwrapper->temp_dir, &expansion->spool);
}

static struct error *begin_stream(const struct unwrapper *unwrapper, struct expansion *expansion)
{
    if (!expansion->decompressor)
        TRY(decompressor_new(unwrapper->name, &expansion->decompressor));
    decompressor_restart(expansion->decompressor);
    return need_spool(unwrapper, expansion);
}

static struct extent end_of(const struct source *spool)
{
    return (struct extent){spool, spool->size, 0};
}

static struct error *take_split(struct walk *walk, struct cursor body)
{
    struct expansion *extras = &walk->unwrapper->extras;
    TRY(need_spool(walk->unwrapper, extras));
    if (!walk->joined.source)
        walk->joined = end_of(extras->spool);
    walk->joined.size += body.left;
    return source_append(extras->spool, body.at, body.left);
}

static struct error *take_split_end(struct walk *walk)
{
    struct record_reader reader = record_reader_over(walk->joined, 0);
    walk->joined = (struct extent){0};
    struct perf_record record;
    bool found;
    struct error *error = record_reader_next(&reader, &record, &found);
    if (!error && found && record_type_is_simpleperfs(record.type))
        error = walk->visit(walk->context, &record);
    else if (!error)
        notes_add(walk->unwrapper->notes,
                  "%s is damaged: some SPLIT records do not join up, and were skipped", walk->name);
    record_reader_free(&reader);
    return error;
}

static struct error *take_record(struct walk *walk, const struct perf_record *record)
{
    switch (record->type) {
    case RECORD_SIMPLEPERF_SPLIT:
        return take_split(walk, record->body);
    case RECORD_SIMPLEPERF_SPLIT_END:
        return take_split_end(walk);
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        notes_add(walk->unwrapper->notes,
                  "%s is damaged: compressed records lie within others, and were skipped",
                  walk->name);
        return NULL;
    default:
        return walk->visit(walk->context, record);
    }
}

static struct error *take_inner_records(struct walk *walk)
{
    for (;;) {
        struct perf_record record;
        bool found;
        TRY(record_reader_next(&walk->inner, &record, &found));
        if (!found)
            return NULL;
        TRY(take_record(walk, &record));
    }
}

static struct error *take_compressed(struct walk *walk, const struct perf_record *record)
{
    struct expansion *records = &walk->unwrapper->records;
    if (!walk->is_compressed) {
        TRY(begin_stream(walk->unwrapper, records));
        walk->inner = record_reader_over(end_of(records->spool), WALK_READ_AHEAD);
        walk->is_compressed = true;
    }
    if (walk->is_stream_damaged)
        return NULL;

    struct cursor body = record->body;
    struct cursor bytes =
        record->type == RECORD_COMPRESSED2 ? cursor_split(&body, cursor_u64(&body)) : body;
    walk->is_stream_damaged = bytes.overrun;
    TRY(decompressor_feed(records->decompressor, bytes, records->spool, &walk->is_stream_damaged));
    record_reader_extend(&walk->inner, true);
    TRY(take_inner_records(walk));

    walk->is_stream_damaged |= walk->inner.stop == READER_DAMAGED;
    if (walk->is_stream_damaged)
        notes_add(walk->unwrapper->notes,
                  "%s is damaged: the compressed record at byte %" PRIu64 " does not expand to "
                  "records, so no compressed record from there on can be read",
                  walk->name, record->place.offset);
    return NULL;
}

/** Replaces @trace, a zstd frame, with as much as comes out of it. */
static struct error *expand_trace(struct walk *walk, struct extent *trace)
{
    struct expansion *extras = &walk->unwrapper->extras;
    TRY(begin_stream(walk->unwrapper, extras));
    struct extent plain = end_of(extras->spool);
    bool is_damaged = false;
    for (uint64_t at = trace->offset; at < extent_end(trace) && !is_damaged;) {
        uint8_t bytes[WALK_READ_AHEAD];
        size_t size = (size_t)min_u64(sizeof(bytes), extent_end(trace) - at);
        TRY(source_read(trace->source, at, bytes, size));
        TRY(decompressor_feed(extras->decompressor, cursor_over(bytes, size), extras->spool,
                              &is_damaged));
        at += size;
    }
    if (is_damaged)
        notes_add(walk->unwrapper->notes,
                  "%s is damaged: some compressed trace does not expand, and is lost", walk->name);
    plain.size = extras->spool->size - plain.offset;
    *trace = plain;
    return NULL;
}

/** Nothing in the file says that simpleperf compressed its trace, so the bytes must tell. */
static struct error *take_auxtrace(struct walk *walk, struct perf_record *record)
{
    uint8_t magic[sizeof(uint32_t)] = {0};
    if (walk->is_compressed && record->payload.size >= sizeof(magic))
        TRY(source_read(record->payload.source, record->payload.offset, magic, sizeof(magic)));
    if (load_u32(magic) == ZSTD_FRAME_MAGIC)
        TRY(expand_trace(walk, &record->payload));
    return walk->visit(walk->context, record);
}

static struct error *end_stream(struct walk *walk)
{
    record_reader_extend(&walk->inner, false);
    TRY(take_inner_records(walk));
    // The next stream's records follow the last whole one of this.
    walk->unwrapper->records.spool->size = walk->inner.offset;
    return NULL;
}

static void note_early_stop(struct walk *walk)
{
    struct unwrapper *unwrapper = walk->unwrapper;
    const struct record_reader *outer = &walk->outer;
    if (outer->stop == READER_DAMAGED) {
        notes_add(unwrapper->notes,
                  "%s is damaged: the record at byte %" PRIu64 " has an impossible size (the "
                  "limit is %zu MiB), so the %" PRIu64 " bytes from there on cannot be read",
                  walk->name, outer->offset, RECORD_MAX_BYTES / MIB,
                  extent_end(&outer->window.extent) - outer->offset);
        return;
    }
    bool is_cut_off = outer->stop == READER_CUT_OFF || walk->joined.source ||
                      (walk->inner.stop == READER_CUT_OFF && !walk->is_stream_damaged);
    if (is_cut_off && !unwrapper->is_cut_off)
        notes_add(unwrapper->notes, "%s is cut off inside a record. Reading all that is whole",
                  walk->name);
    unwrapper->is_cut_off |= is_cut_off;
}

static struct error *take_outer_records(struct walk *walk)
{
    for (;;) {
        struct perf_record record;
        bool found;
        TRY(record_reader_next(&walk->outer, &record, &found));
        if (!found)
            break;
        if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2)
            TRY(take_compressed(walk, &record));
        else if (record.type == RECORD_AUXTRACE)
            TRY(take_auxtrace(walk, &record));
        else
            TRY(take_record(walk, &record));
    }
    if (walk->is_compressed)
        TRY(end_stream(walk));
    note_early_stop(walk);
    return NULL;
}

struct error *unwrapper_walk(struct unwrapper *unwrapper, struct extent records,
                             record_visitor_fn *visit, void *context)
{
    struct walk walk = {
        .unwrapper = unwrapper,
        .name = records.source->name,
        .visit = visit,
        .context = context,
        .outer = record_reader_over(records, WALK_READ_AHEAD),
    };
    struct error *error = take_outer_records(&walk);
    record_reader_free(&walk.outer);
    record_reader_free(&walk.inner);
    return error;
}

static void expansion_free(struct expansion *expansion)
{
    decompressor_free(expansion->decompressor);
    source_free(expansion->spool);
}

void unwrapper_free(struct unwrapper *unwrapper)
{
    expansion_free(&unwrapper->records);
    expansion_free(&unwrapper->extras);
}
