#include "analysis/sums/saved_counts.h"

#include "analysis/measurement.h"
#include "analysis/sums/counts_file.h"
#include "analysis/sums/image_label.h"

static struct error *add_image(struct saved_counts *saved, uint64_t number)
{
    struct image_identity identity;
    if (!number || saved->images[number] ||
        !image_label_parse(sum_name(&saved->sum, number), &identity))
        return NULL;
    struct image *image = image_set_get(&saved->capture->machine->images, &identity);
    TRY_ALLOC(saved->images[number] = image);
    // What lay where in the other kinds was known only to the capture.
    if (identity.kind != IMAGE_FILE && identity.kind != IMAGE_VDSO && identity.kind != IMAGE_KERNEL)
        image->has_read_code = image->has_read_symbols = true;
    return NULL;
}

static struct error *add_images(struct saved_counts *saved)
{
    TRY_ALLOC(saved->images = calloc(saved->sum.names.count + 1, sizeof(*saved->images)));
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++) {
        const struct sum_table_spec *spec = &sum_table_specs[table];
        VEC_FOR (row, &saved->sum.tables[table].rows) {
            for (size_t i = 0; i < spec->key_words; i++) {
                if (spec->columns[i].kind == COLUMN_IMAGE)
                    TRY(add_image(saved, row->key[i]));
            }
        }
    }
    return NULL;
}

static struct loss_count loss_count_of(const struct sum_row *row)
{
    return (struct loss_count){.gaps = row->counts[LOSS_GAPS],
                               .bytes = row->counts[LOSS_BYTES],
                               .branches = row->counts[LOSS_BRANCHES]};
}

static struct error *fill_tally(struct saved_counts *saved)
{
    const struct sum *sum = &saved->sum;
    struct tally *tally = &saved->tally;
    tally->instructions = sum_total(sum, TOTAL_INSTRUCTIONS);
    tally->branches = sum_total(sum, TOTAL_BRANCHES);
    tally->cycles = sum_total(sum, TOTAL_CYCLES);
    tally->exceptions = sum_total(sum, TOTAL_EXCEPTIONS);
    tally->gaps = sum_total(sum, TOTAL_GAPS);
    tally->bad_timestamps = sum_total(sum, TOTAL_BAD_TIMESTAMPS);
    VEC_FOR (row, &sum->tables[SUM_GAPS].rows)
        tally->by_reason[row->key[0]] = loss_count_of(row);
    VEC_FOR (row, &sum->tables[SUM_CODE_LOSSES].rows) {
        struct code_loss loss = {
            .image = saved->images[row->key[CODE_LOSS_IMAGE]],
            .reason = (enum gap_reason)row->key[CODE_LOSS_REASON],
            .privilege = (enum privilege)row->key[CODE_LOSS_PRIVILEGE],
            .count = loss_count_of(row),
            .first_task = {.pid = -1, .tid = -1},
        };
        TRY_ALLOC(VEC_PUSH(&tally->code_losses, loss));
    }
    return NULL;
}

static void fill_capture(struct capture *capture, const struct sum *sum)
{
    capture->summed = (struct summed_captures){
        .count = sum_total(sum, TOTAL_CAPTURES),
        .filtered = sum_total(sum, TOTAL_FILTERED_CAPTURES),
        .cut_off = sum_total(sum, TOTAL_CUT_OFF_CAPTURES),
    };
    capture->units.is_snapshot = sum_total(sum, TOTAL_SNAPSHOT_CAPTURES) > 0;
    capture->lost_records = sum_total(sum, TOTAL_LOST_RECORDS);
    capture->malformed_records = sum_total(sum, TOTAL_MALFORMED_RECORDS);
    capture->trace_bytes = sum_total(sum, TOTAL_TRACE_BYTES);

    struct losses losses = losses_of(capture, &(struct tally){0}); // gaps have their own warning
    char text[LOSSES_TEXT_SIZE];
    if (losses_describe(&losses, text))
        notes_add(&capture->notes, "%s may count less than what ran: the recording %s",
                  capture->name, text);
}

static bool names_cgroups(const struct sum *sum)
{
    for (enum sum_table table = SUM_SITE_GAPS; table < SUM_TABLE_COUNT; table++) {
        VEC_FOR (row, &sum->tables[table].rows) {
            if (row->key[SITE_CGROUP])
                return true;
        }
    }
    return false;
}

static struct error *make_machine(const struct capture_options *options, struct machine **machine)
{
    struct search_paths search = options->search;
    search.capture_path = options->path;
    // These are of one boot, and would move the kernel from where it was linked.
    search.kallsyms = search.kcore_dir = NULL;
    TRY(machine_new(&search, machine));
    (*machine)->images.finder.wants_arm = true;
    return NULL;
}

struct error *saved_counts_open(const struct capture_options *options, struct capture **capture,
                                struct saved_counts **out)
{
    TRY_ALLOC(*capture = calloc(1, sizeof(**capture)));
    TRY_ALLOC(*out = calloc(1, sizeof(**out)));
    struct saved_counts *saved = *out;
    saved->capture = *capture;
    saved->capture->name = options->path;
    TRY(counts_file_read(options->path, options->temp_dir, &saved->sum));
    TRY(make_machine(options, &saved->capture->machine));
    saved->capture->machine->cgroups.has_members = names_cgroups(&saved->sum);
    TRY(add_images(saved));
    fill_capture(saved->capture, &saved->sum);
    return fill_tally(saved);
}

void saved_counts_free(struct saved_counts *saved)
{
    if (!saved)
        return;
    sum_free(&saved->sum);
    tally_free(&saved->tally);
    free(saved->images);
    free(saved);
}

struct task saved_counts_task_of(const struct saved_counts *saved, const struct sum_row *row)
{
    return (struct task){.pid = -1,
                         .tid = -1,
                         .comm = sum_name(&saved->sum, row->key[SITE_COMM]),
                         .cgroup = sum_name(&saved->sum, row->key[SITE_CGROUP])};
}

bool saved_counts_passes(const struct saved_counts *saved, const struct sum_row *row,
                         const struct filter *filter)
{
    struct event event = {.task = saved_counts_task_of(saved, row), .cpu = -1};
    return filter_passes_task(filter, &event) &&
           filter_passes_image(filter, saved->images[row->key[SITE_IMAGE]]);
}

static struct error *mark_all_as_filtered(struct sum *sum, const struct summed_captures *summed)
{
    return sum_add_row(sum, SUM_TOTALS,
                       (struct sum_row){.key = {TOTAL_FILTERED_CAPTURES},
                                        .counts = {summed->count - summed->filtered}});
}

struct error *saved_counts_select(const struct saved_counts *saved, const struct filter *filter,
                                  struct sum *sum)
{
    // Taken in order, each name keeps its number.
    VEC_FOR (name, &saved->sum.names) {
        uint64_t number = 0;
        TRY(sum_number_name(sum, *name, &number));
    }
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++) {
        VEC_FOR (row, &saved->sum.tables[table].rows) {
            if (table < SUM_SITE_GAPS || saved_counts_passes(saved, row, filter))
                TRY(sum_add_row(sum, table, *row));
        }
    }
    return filter_is_empty(filter) ? NULL : mark_all_as_filtered(sum, &saved->capture->summed);
}

static bool is_same_build(const struct image *a, const struct image *b)
{
    return a->identity.kind == IMAGE_FILE && b->identity.kind == IMAGE_FILE &&
           a->identity.build_id.size &&
           build_id_equal(&a->identity.build_id, &b->identity.build_id);
}

/** Before anything has used @image's code or symbols. */
static void borrow_binary(struct image *image, const struct elf_file *found)
{
    struct image_code *code = &image->code;
    error_free(elf_file_open(found->path, &code->finding.file));
    if (code->finding.file && !elf_file_add_segments(code->finding.file, &code->segments))
        code->segments.count = 0;
}

bool saved_counts_has_binary(const struct saved_counts *saved, struct image *image)
{
    VEC_FOR (other, &saved->capture->machine->images.images) {
        if (image_code(image)->finding.file)
            break;
        if (is_same_build(image, *other) && image_code(*other)->finding.file)
            borrow_binary(image, (*other)->code.finding.file);
    }
    return image->code.segments.count > 0;
}
