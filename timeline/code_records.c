#include "timeline/code_records.h"

#include "auxtrace/simpleperf_files.h"
#include "machine/jitdump.h"

enum {
    CLOCK_ID_MONOTONIC = 1,
};

struct error *code_records_take_kallsyms(struct capture *capture, struct cursor body,
                                         bool *is_malformed)
{
    struct cursor text = cursor_split(&body, cursor_u32(&body));
    *is_malformed = body.overrun;
    if (text.left)
        TRY_ALLOC(text_file_set(&capture->machine->images.host.kallsyms.text, text.at, text.left));
    return NULL;
}

static struct error *take_file(void *context, struct simpleperf_file *file)
{
    struct machine *machine = context;
    const char *path = arena_copy(&machine->storage, file->path.at, file->path.left);
    struct recorded_file *recorded = path ? image_set_record_file(&machine->images, path) : NULL;
    TRY_ALLOC(recorded);
    if (file->type != SIMPLEPERF_KERNEL) {
        recorded->link_address = file->link_address;
        recorded->offset = file->offset;
    }
    for (struct simpleperf_symbol entry; simpleperf_file_next_symbol(file, &entry);) {
        if (entry.name.left == 0 || entry.size == 0)
            continue;
        struct symbol symbol = {
            .start = entry.link_address - recorded->link_address + recorded->offset,
            .linkage_name = arena_copy(&machine->storage, entry.name.at, entry.name.left),
            .is_sized = true,
        };
        symbol.end = add_saturating(symbol.start, entry.size);
        TRY_ALLOC(symbol.linkage_name && VEC_PUSH(&recorded->symbols, symbol));
    }
    return NULL;
}

/** As after `perf record -k mono`, which cs_etm refuses. */
static bool has_monotonic_times(const struct capture *capture)
{
    VEC_FOR (attr, &capture->file->attrs.attrs) {
        if (perf_attr_clock(*attr) != CLOCK_ID_MONOTONIC)
            return false;
    }
    return true;
}

static struct error *add_loads(struct capture *capture, struct history *history,
                               const struct happening *announcement, struct image *image,
                               const struct jitdump *dump)
{
    const struct time_conv *conv = &capture->time_conv;
    bool is_dated = capture->is_timed &&
                    (dump->has_counter_times ? conv->is_known : has_monotonic_times(capture));
    if (!is_dated && dump->loads.count)
        notes_add(&capture->notes,
                  "the times in %s cannot be compared with the capture's, so an address that the "
                  "JIT used twice is ambiguous. Record with -T, and have the JIT use the CPU's "
                  "counter (JITDUMP_USE_ARCH_TIMESTAMP=1)",
                  image->identity.name);
    VEC_FOR (load, &dump->loads) {
        uint64_t time = dump->has_counter_times ? time_conv_to_ns(conv, load->time) : load->time;
        struct map map = {
            .start = load->address,
            .end = add_saturating(load->address, load->size),
            .offset = load->offset,
            .from = is_dated ? max_u64(time, announcement->time) : announcement->time,
            .image = image,
        };
        TRY(history_add_jit_code(history, announcement->task, &map, is_dated));
    }
    return NULL;
}

static struct error *read_dump(struct capture *capture, struct history *history,
                               struct happening announcement)
{
    struct image_identity identity = {.kind = IMAGE_JIT,
                                      .name = announcement.mapping->name,
                                      .instance = (uint32_t)announcement.task.pid};
    struct image *image = machine_image(capture->machine, identity);
    TRY_ALLOC(image);
    if (image->has_read_code)
        return NULL;

    struct jitdump dump = {0};
    AUTO(error_free) struct error *fault = jitdump_read(image, &dump);
    if (fault)
        notes_add(&capture->notes, "%s", fault->message);
    struct error *error = add_loads(capture, history, &announcement, image, &dump);
    VEC_FREE(&dump.loads);
    return error;
}

struct error *code_records_finish(struct capture *capture, struct history *history)
{
    TRY(simpleperf_files_visit(capture->file, take_file, capture->machine));
    TRY(machine_map_listed_modules(capture->machine));
    // The list grows, and so moves, on the way.
    for (size_t i = 0, count = history->happenings.count; i < count; i++) {
        const struct happening *happening = &history->happenings.items[i];
        if ((happening->type == RECORD_MMAP || happening->type == RECORD_MMAP2) &&
            !misc_is_guest(happening->misc) && name_is_jitdump(happening->mapping->name))
            TRY(read_dump(capture, history, *happening));
    }
    return NULL;
}
