#include "timeline/snapshot_capture.h"

#include "auxtrace/snapshot_folder.h"
#include "base/text.h"

#include <inttypes.h>

bool snapshot_capture_is_wanted(const struct capture_options *options)
{
    return options->bare.is_bare || options->bare.is_described || options->images.count ||
           snapshot_folder_is_at(options->path);
}

static struct error *read_snapshot(struct capture *capture, const struct capture_options *options)
{
    if (options->bare.is_bare)
        return bare_buffer_read(&capture->snapshot, options->path, &options->bare,
                                options->temp_dir, &capture->notes);
    if (options->bare.is_described)
        return error_new(ERROR_USAGE, "--reg and --core describe a bare buffer; add --raw frames, "
                                      "tpiu, dstream or stream, or leave them out");
    if (!snapshot_folder_is_at(options->path))
        return error_new(ERROR_USAGE,
                         "--image is for snapshots and bare buffers. If %s is a bare buffer, add "
                         "--raw; for a perf.data, use --symdir or --symfs",
                         options->path);
    return snapshot_folder_read(&capture->snapshot, options->path, options->temp_dir,
                                &capture->notes);
}

static bool parts_disagree(const struct dump_part *a, const struct dump_part *b)
{
    uint64_t start = max_u64(a->address, b->address);
    uint64_t end =
        min_u64(add_saturating(a->address, a->size), add_saturating(b->address, b->size));
    if (start >= end)
        return false;
    const uint8_t *first = a->bytes + (start - a->address);
    const uint8_t *second = b->bytes + (start - b->address);
    return first != second && memcmp(first, second, (size_t)(end - start)) != 0;
}

/** Where dumps overlap the first one counts, so it is added last. */
static struct error *add_dumps(struct capture *capture)
{
    struct snapshot *snapshot = &capture->snapshot;
    const struct snapshot_dump *dumps = snapshot->dumps.items;
    size_t count = snapshot->dumps.count;
    struct dump_part *parts = arena_alloc(&snapshot->storage, (count + 1) * sizeof(*parts));
    TRY_ALLOC(parts);
    for (size_t i = count; i-- > 0;) {
        const struct snapshot_dump *dump = &dumps[i];
        TRY(flat_memory_add_dump(capture->machine, dump->path, dump->address, dump->offset,
                                 dump->length, &parts[i]));
        if (dump->length != UINT64_MAX && parts[i].size < dump->length)
            notes_add(&capture->notes,
                      "%s has only %s of the %s bytes that the snapshot lists at %#" PRIx64
                      "; check that it was copied whole",
                      dump->path, GROUPED(parts[i].size), GROUPED(dump->length), dump->address);
        for (size_t later = i + 1; later < count; later++) {
            if (parts_disagree(&parts[i], &parts[later]))
                notes_add(&capture->notes,
                          "%s and %s hold different bytes for the same addresses, and the first "
                          "is used; leave out the dump whose code did not run",
                          dump->path, dumps[later].path);
        }
    }
    return NULL;
}

/** These describe a Linux kernel's maps, which only a perf.data has. */
static struct error *refuse_kernel_files(const struct search_paths *search)
{
    if (search->vmlinux || search->guest_vmlinux)
        return error_new(ERROR_USAGE,
                         "%s is for a perf.data. For a snapshot or bare buffer, give the file to "
                         "--image, with @ADDRESS if the kernel did not run where it was linked",
                         search->vmlinux ? "--vmlinux" : "--guestvmlinux");
    if (search->kallsyms || search->guest_kallsyms)
        return error_new(ERROR_USAGE,
                         "%s is for a perf.data. A snapshot or bare buffer takes its symbols from "
                         "an ELF file that is given to --image",
                         search->kallsyms ? "--kallsyms" : "--guestkallsyms");
    return NULL;
}

static struct error *build_machine(struct capture *capture, const struct capture_options *options)
{
    TRY(refuse_kernel_files(&options->search));
    TRY(machine_new(&options->search, &capture->machine));
    capture->machine->is_flat = true;
    TRY(add_dumps(capture));
    VEC_FOR (placement, &options->images)
        TRY(flat_memory_add_image(capture->machine, *placement));
    return machine_freeze(capture->machine);
}

/** A core that was traced several times has a source for each time, and mostly they are alike. */
static const struct trace_unit *find_alike(const struct trace_units *units,
                                           const struct trace_unit *wanted)
{
    VEC_FOR (unit, &units->units) {
        if (unit->cpu == wanted->cpu && unit->trace_id == wanted->trace_id &&
            memcmp(&unit->settings, &wanted->settings, sizeof(unit->settings)) == 0)
            return unit;
    }
    return NULL;
}

static struct error *add_units(struct trace_units *units, const struct snapshot_buffer *buffer)
{
    VEC_FOR (unit, &buffer->units) {
        if (!trace_units_find_cpu(units, unit->cpu))
            TRY(trace_units_add(units, unit));
        else if (!find_alike(units, unit))
            TRY_ALLOC(VEC_PUSH(&units->units, *unit));
    }
    return NULL;
}

/** Points the streams from @first on at the capture's units, and drops those of other sources. */
static void adopt_streams(struct capture *capture, const struct snapshot_buffer *buffer,
                          size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < capture->streams.count; i++) {
        struct stream stream = capture->streams.items[i];
        if (stream.unit) {
            stream.unit = find_alike(&capture->units, stream.unit);
            stream.cpu = stream.unit->cpu;
        }
        if (stream.loss != GAP_UNKNOWN_ID || !buffer->is_other_trace[stream.trace_id])
            capture->streams.items[kept++] = stream;
    }
    capture->streams.count = kept;
}

static struct error *find_streams(struct capture *capture, const struct piece *piece,
                                  size_t slice_bytes)
{
    // Trace IDs are unique within a buffer only, so the search sees just that buffer's units.
    const struct snapshot_buffer *buffer = &capture->snapshot.buffers.items[piece->ring->index];
    struct trace_units own = {
        .units = {.items = buffer->units.items, .count = buffer->units.count}};
    size_t first = capture->streams.count;
    byte_vec scratch = {0};
    struct error *error = streams_find(&capture->streams, piece, &own, slice_bytes, &scratch);
    VEC_FREE(&scratch);
    adopt_streams(capture, buffer, first);
    capture->trace_bytes += piece->size;
    return error;
}

struct error *snapshot_capture_read(struct capture *capture, const struct capture_options *options,
                                    size_t slice_bytes)
{
    TRY(read_snapshot(capture, options));
    capture->name = capture->snapshot.name;
    capture->recorder = options->bare.is_bare ? RECORDER_BARE : RECORDER_SNAPSHOT;
    TRY(build_machine(capture, options));
    VEC_FOR (buffer, &capture->snapshot.buffers) {
        TRY(add_units(&capture->units, buffer));
        TRY(ring_set_add_whole(&capture->rings, buffer->bytes, buffer->is_raw));
    }
    VEC_FOR (piece, &capture->rings.pieces)
        TRY(find_streams(capture, piece, slice_bytes));
    return NULL;
}
