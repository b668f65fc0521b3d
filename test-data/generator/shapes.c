#include "test-data/generator/shapes.h"

#include "test-data/generator/capture_builder.h"
#include "test-data/generator/elf_writer.h"
#include "test-data/generator/framer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SYNC_PERIOD (4 * KIB)
#define KERNEL_VECTOR UINT64_C(0xffff800008010480)
#define FIRST_LIBRARY UINT64_C(0xffff00000000)

enum {
    FIRST_TRACE_ID = 0x10,
    INTERLEAVED_BYTES = 64,
    SWITCH_NS = 100
};

const struct shape shapes[] = {
    {"long", "one long stream", 1, 0, 1, 1, 0, 0, 0, 0, false},
    {"stamped", "a timestamp every few branches", 4, 4, 4, 4, 0, 256 * KIB, 0, 3, false},
    {"cpus", "64 CPUs with context switches", 64, 1, 256, 8, 0, 64 * KIB, 16 * KIB, 0, false},
    {"pieces", "100,000 small AUX records in 16 MiB", 4, 1, 8, 8, 0, 128, 0, 0, false},
    {"threads", "10,000 threads and 100,000 maps", 8, 1, 10000, 10, 100000, 64 * KIB, KIB, 0,
     false},
    {"sinks", "144 CPUs on 18 sinks, with the same IDs on each", 144, 8, 288, 2, 0, 16 * KIB,
     8 * KIB, 0, false},
    {"huge", "one AUX buffer of a repeated MiB, and a small one", 1, 0, 1, 1, 0, 0, 0, 0, true},
};
const size_t shape_count = ARRAY_SIZE(shapes);

const struct shape *shape_find(const char *name)
{
    for (size_t i = 0; i < shape_count; i++) {
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    }
    return NULL;
}

struct maker {
    const struct shape *shape;
    struct workload workload;
    shape_truth *threads;
    struct capture_builder *builder;
    struct trace_unit *units;
    struct encoder *encoders; // by CPU
    uint64_t time;            // at the start of the round
    uint64_t bytes;
    size_t next_thread;
    unsigned maps_made;
};

static struct builder_origin origin_of(const struct maker *maker, size_t thread, unsigned cpu,
                                       uint64_t time)
{
    int32_t tid = SHAPE_FIRST_TID + (int32_t)thread;
    return (struct builder_origin){tid - (int32_t)(thread % maker->shape->threads_in_process), tid,
                                   (int32_t)cpu, time};
}

static void encode_place(const struct maker *maker, size_t thread, struct encoder *encoder)
{
    encoder_address_with_context(
        encoder,
        (struct encoder_address){
            .value = workload_address_of(&maker->workload, &maker->threads->items[thread])},
        (struct encoder_context){.has_context_id = true,
                                 .context_id = SHAPE_FIRST_TID + (uint32_t)thread});
}

static void encode_time(const struct maker *maker, struct encoder *encoder, uint64_t time)
{
    if (!maker->shape->repeats_one_mib)
        encoder_timestamp(encoder, time);
}

/** One thread runs until the encoder holds @until bytes. An instruction takes a nanosecond. */
static uint64_t encode_turn(struct maker *maker, struct encoder *encoder, size_t until,
                            uint64_t time, size_t *next_sync)
{
    const struct shape *shape = maker->shape;
    size_t index = maker->next_thread++ % shape->threads;
    struct workload_thread *thread = &maker->threads->items[index];
    encoder_trace_on(encoder);
    encode_place(maker, index, encoder);
    time += workload_run(&maker->workload, thread, 1,
                         encoder); // hardware's timestamp comes after an atom
    encode_time(maker, encoder, time);
    while (encoder->bytes.count < until && !encoder->failed) {
        unsigned count = shape->branches_between_timestamps;
        time +=
            workload_run(&maker->workload, thread, count ? count : ENCODER_MAX_ATOMS / 2, encoder);
        bool needs_sync = encoder->bytes.count >= *next_sync;
        if (needs_sync) {
            *next_sync += SYNC_PERIOD;
            encoder_async(encoder);
            encoder_trace_info(encoder, 0, 0);
            time += workload_run(&maker->workload, thread, 1, encoder); // and may put one here
            encode_place(maker, index, encoder);
        }
        if (needs_sync || count)
            encode_time(maker, encoder, time);
    }
    encoder_exception(encoder, ENCODER_EXCEPTION_IRQ, true);
    encoder_address(
        encoder, (struct encoder_address){.value = workload_address_of(&maker->workload, thread)});
    encoder_address_with_context(encoder, (struct encoder_address){.value = KERNEL_VECTOR},
                                 (struct encoder_context){.el = 1});
    encode_time(maker, encoder, time);
    return time + SWITCH_NS;
}

/** Returns the time at its end. */
static uint64_t encode_piece(struct maker *maker, unsigned cpu, size_t bytes)
{
    struct encoder *encoder = &maker->encoders[cpu];
    size_t turn_bytes = maker->shape->turn_bytes ? maker->shape->turn_bytes : bytes;
    builder_itrace_start(
        maker->builder,
        origin_of(maker, maker->next_thread % maker->shape->threads, cpu, maker->time));
    encoder->bytes.count = 0;
    encoder_async(encoder);
    encoder_trace_info(encoder, 0, 0);
    uint64_t time = maker->time + SWITCH_NS;
    size_t next_sync = SYNC_PERIOD;
    for (size_t turn = 1; turn * turn_bytes <= bytes; turn++) {
        size_t thread = maker->next_thread % maker->shape->threads;
        if (maker->shape->turn_bytes)
            builder_switch(maker->builder, origin_of(maker, thread, cpu, time), false);
        time = encode_turn(maker, encoder, turn * turn_bytes, time, &next_sync);
        if (maker->shape->turn_bytes)
            builder_switch(maker->builder, origin_of(maker, thread, cpu, time - SWITCH_NS), true);
    }
    maker->bytes += encoder->bytes.count;
    return time;
}

static struct error *write_sink(struct maker *maker, unsigned first_cpu, uint64_t time)
{
    struct builder_origin at = origin_of(maker, 0, first_cpu, time);
    const struct encoder *encoders = &maker->encoders[first_cpu];
    if (!maker->shape->cpus_in_sink) {
        builder_piece(maker->builder, at, encoders->bytes.items, encoders->bytes.count,
                      AUX_FORMAT_RAW);
        return NULL;
    }
    struct framer framer = {0};
    for (size_t offset = 0, written = 1; written; offset += INTERLEAVED_BYTES) {
        written = 0;
        for (unsigned i = 0; i < maker->shape->cpus_in_sink; i++) {
            const byte_vec *bytes = &encoders[i].bytes;
            size_t size =
                (size_t)min_u64(INTERLEAVED_BYTES, bytes->count - min_u64(offset, bytes->count));
            if (size)
                framer_write(&framer, (uint8_t)(FIRST_TRACE_ID + i), bytes->items + offset, size);
            written += size;
        }
    }
    framer_flush(&framer);
    builder_piece(maker->builder, at, framer.bytes.items, framer.bytes.count, 0);
    bool has_failed = framer.failed;
    framer_free(&framer);
    TRY_ALLOC(!has_failed);
    return NULL;
}

static void write_maps(struct maker *maker, uint64_t until_count, uint64_t end_time)
{
    const struct shape *shape = maker->shape;
    for (uint64_t count = until_count - maker->maps_made; maker->maps_made < until_count;
         maker->maps_made++) {
        uint64_t time =
            end_time - (end_time - maker->time) * (until_count - maker->maps_made) / count;
        struct mapped_file library = {.path = "/lib/unused.so",
                                      .start = FIRST_LIBRARY -
                                               (uint64_t)maker->maps_made * ELF_PAGE_SIZE,
                                      .size = ELF_PAGE_SIZE};
        builder_mmap2(maker->builder, origin_of(maker, maker->maps_made % shape->threads, 0, time),
                      &library);
    }
}

static struct error *write_round(struct maker *maker, size_t piece_bytes, uint64_t bytes_in_all)
{
    const struct shape *shape = maker->shape;
    uint64_t end = 0;
    for (unsigned cpu = 0; cpu < shape->cpus; cpu++) {
        end = max_u64(end, encode_piece(maker, cpu, piece_bytes));
        TRY_ALLOC(!maker->encoders[cpu].failed);
    }
    write_maps(maker, shape->extra_maps * min_u64(maker->bytes, bytes_in_all) / bytes_in_all, end);
    for (unsigned cpu = 0; cpu < shape->cpus; cpu += shape->cpus_in_sink ? shape->cpus_in_sink : 1)
        TRY(write_sink(maker, cpu, end));
    builder_end_round(maker->builder);
    maker->next_thread++; // so that threads move from CPU to CPU
    maker->time = end + SWITCH_NS;
    return NULL;
}

static struct error *write_repeated(struct maker *maker, uint64_t bytes)
{
    uint64_t end = encode_piece(maker, 0, MIB);
    byte_vec *piece = &maker->encoders->bytes;
    size_t size = piece->count;
    uint64_t repeats = bytes / size + 1;
    TRY_ALLOC(VEC_RESERVE(piece, (size_t)(repeats - 1) * size));
    for (; piece->count < repeats * size; piece->count += size)
        memcpy(piece->items + piece->count, piece->items, size);
    maker->threads->items->instructions *= repeats;
    maker->threads->items->branches *= repeats;
    TRY(write_sink(maker, 0, end));
    builder_end_round(maker->builder);
    maker->time = end + SWITCH_NS;
    return write_round(maker, KIB, bytes);
}

static void write_start(struct maker *maker)
{
    const struct shape *shape = maker->shape;
    struct mapped_file program = {"/app", WORKLOAD_ADDRESS,
                                  4 * (uint64_t)maker->workload.instruction_count, ELF_TEXT_OFFSET,
                                  maker->workload.build_id};
    for (size_t thread = 0; thread < shape->threads; thread++) {
        builder_comm(maker->builder, origin_of(maker, thread, 0, 0), "app");
        if (thread % shape->threads_in_process == 0)
            builder_mmap2(maker->builder, origin_of(maker, thread, 0, 0), &program);
    }
    unsigned in_sink = shape->cpus_in_sink ? shape->cpus_in_sink : 1;
    for (unsigned cpu = 0; cpu < shape->cpus; cpu++)
        builder_hw_id_in_sink(maker->builder, origin_of(maker, 0, cpu, maker->time),
                              (uint8_t)(FIRST_TRACE_ID + cpu % in_sink), 1 + cpu / in_sink);
}

static struct error *write_capture(struct maker *maker, const char *path, uint64_t bytes)
{
    const struct shape *shape = maker->shape;
    for (unsigned cpu = 0; cpu < shape->cpus; cpu++) {
        struct trace_settings settings = builder_typical_settings(!shape->cpus_in_sink);
        settings.config =
            TRCCONFIGR_CONTEXT_ID | (shape->repeats_one_mib ? 0 : TRCCONFIGR_TIMESTAMPS);
        maker->units[cpu] = (struct trace_unit){.settings = settings,
                                                .cpu = (int32_t)cpu,
                                                .has_trace_id = true,
                                                .virtual_counter = true};
    }
    struct builder_options options = {.command = "perf record -e cs_etm//u -a",
                                      .units = maker->units,
                                      .unit_count = shape->cpus,
                                      .info_version = 2,
                                      .clock = {.mult = 1}};
    TRY(builder_open(path, &options, &maker->builder));
    write_start(maker);
    if (shape->repeats_one_mib)
        TRY(write_repeated(maker, bytes));
    while (!shape->repeats_one_mib && maker->bytes < bytes)
        TRY(write_round(maker, shape->piece_bytes ? shape->piece_bytes : (size_t)bytes, bytes));
    return builder_finish(maker->builder);
}

static struct error *write_expected(const struct maker *maker, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_from_errno("cannot write %s", path);
    const char *separator = "";
    fputs("{\"version\": 1, \"threads\": [", file);
    for (size_t i = 0; i < maker->threads->count; i++) {
        const struct workload_thread *thread = &maker->threads->items[i];
        struct builder_origin id = origin_of(maker, i, 0, 0);
        if (thread->instructions == 0)
            continue;
        fprintf(file,
                "%s\n{\"pid\": %" PRId32 ", \"tid\": %" PRId32 ", \"instructions\": %" PRIu64
                ", \"branches\": %" PRIu64 "}",
                separator, id.pid, id.tid, thread->instructions, thread->branches);
        separator = ",";
    }
    fputs("]}\n", file);
    return fclose(file) == 0 ? NULL : error_from_errno("cannot write %s", path);
}

static struct error *write_files(struct maker *maker, const char *folder, uint64_t bytes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/symfs", folder);
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_from_errno("cannot make %s", path);
    snprintf(path, sizeof(path), "%s/symfs/app", folder);
    TRY(workload_write_elf(&maker->workload, path));
    snprintf(path, sizeof(path), "%s/perf.data", folder);
    TRY(write_capture(maker, path, bytes));
    snprintf(path, sizeof(path), "%s/expected.json", folder);
    return write_expected(maker, path);
}

struct error *shape_write(const struct shape *shape, uint64_t bytes, uint64_t seed,
                          const char *folder, shape_truth *truth)
{
    for (truth->count = 0; truth->count < shape->threads;)
        TRY_ALLOC(VEC_PUSH(truth, (struct workload_thread){0}));
    struct maker maker = {
        .shape = shape,
        .threads = truth,
        .units = calloc(shape->cpus, sizeof(*maker.units)),
        .encoders = calloc(shape->cpus, sizeof(*maker.encoders)),
        .time = NS_PER_SECOND,
    };
    struct error *error =
        maker.units && maker.encoders ? workload_make(&maker.workload, seed) : error_no_memory();
    if (!error)
        error = write_files(&maker, folder, bytes);
    for (unsigned cpu = 0; maker.encoders && cpu < shape->cpus; cpu++)
        encoder_free(&maker.encoders[cpu]);
    builder_free(maker.builder);
    workload_free(&maker.workload);
    free(maker.encoders);
    free(maker.units);
    return error;
}
