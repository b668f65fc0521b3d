#include "analysis/sums/capture_sum.h"

#include "analysis/measurement.h"
#include "analysis/sums/image_label.h"
#include "machine/elf_symbols.h"

struct summing {
    struct sum *sum;
    const struct counts *counts;
    struct table image_numbers; // of their labels
    segment_list vmlinux_segments;
    VEC(struct run_count) transient_runs; // of code that cannot be found again
};

struct counts_options capture_sum_needs(const struct filter *filter)
{
    return (struct counts_options){.filter = filter, .by_run = true, .by_edge = true};
}

/** The binary that stands for @image, or NULL. Looks for none that the decoder did not need. */
static const struct elf_file *binary_of(struct image *image)
{
    if (!image->has_read_code)
        return NULL;
    return image->code.is_from_kcore ? image->debug_file : image->code.finding.file;
}

static struct error *number_image(struct summing *summing, struct image *image, uint64_t *number)
{
    *number = image ? table_get_number(&summing->image_numbers, (uintptr_t)image, 0) : 0;
    if (*number || !image)
        return NULL;
    struct image_identity identity = image->identity;
    const struct elf_file *file = binary_of(image);
    if (file && !identity.build_id.size)
        identity.build_id = file->build_id;
    char *label = image_label_format(&identity);
    TRY_ALLOC(label);
    struct error *error = sum_number_name(summing->sum, label, number);
    free(label);
    TRY(error);
    TRY_ALLOC(table_put_number(&summing->image_numbers, (uintptr_t)image, 0, (size_t)*number));
    return NULL;
}

/** Without symbols of its own, vmlinux could not name again what kallsyms has named. */
static struct error *find_vmlinux_segments(struct summing *summing, struct image *kernel)
{
    const struct elf_file *vmlinux = kernel ? binary_of(kernel) : NULL;
    if (!vmlinux)
        return NULL;
    const struct elf_file *debug_file =
        elf_file_has_symtab(vmlinux) ? vmlinux : image_separate_debug_file(kernel);
    if (debug_file && elf_file_has_symtab(debug_file))
        TRY_ALLOC(elf_file_add_segments(vmlinux, &summing->vmlinux_segments));
    return NULL;
}

/** Where @offset lies in a binary that can be found again. False if it lies in none. */
static bool find_lasting_offset(const struct summing *summing, struct image *image, uint64_t offset,
                                uint64_t *lasting)
{
    if (!image)
        return false;
    if (image->identity.kind == IMAGE_KERNEL) {
        uint64_t in_file = 0;
        *lasting = offset - image->set->host.shift;
        return segments_offset_of(&summing->vmlinux_segments, *lasting, &in_file);
    }
    *lasting = offset;
    bool is_raw_dump = image->has_read_code && image->code.segments.count && !binary_of(image);
    return (image->identity.kind == IMAGE_FILE || image->identity.kind == IMAGE_VDSO) &&
           !is_raw_dump;
}

static struct error *begin_row(struct summing *summing, const struct site *site,
                               struct sum_row *row)
{
    *row = (struct sum_row){0};
    TRY(sum_number_name(summing->sum, site->task.comm, &row->key[SITE_COMM]));
    TRY(sum_number_name(summing->sum, site->task.cgroup, &row->key[SITE_CGROUP]));
    return number_image(summing, site->image, &row->key[SITE_IMAGE]);
}

static const struct site *site_of(const struct summing *summing, const struct run_count *run)
{
    return &summing->counts->sites.items[run->site];
}

static struct error *add_function(struct summing *summing, const struct site *site,
                                  const struct report_row *function)
{
    struct sum_row row;
    TRY(begin_row(summing, site, &row));
    TRY(sum_number_name(summing->sum, function->cells[KEY_SYM].name, &row.key[FUNCTION_NAME]));
    row.counts[FUNCTION_INSTRUCTIONS] = function->totals.instructions;
    row.counts[FUNCTION_BRANCHES] = function->totals.branches;
    row.counts[FUNCTION_CYCLES] = function->totals.cycles;
    row.counts[FUNCTION_ENTRIES] = function->totals.entries;
    return sum_add_row(summing->sum, SUM_FUNCTIONS, row);
}

/** Names @count runs of one site now, as a report would, since nothing can name them later. */
static struct error *add_functions(struct summing *summing, struct run_count *runs, size_t count)
{
    static const struct sort_order by_function = {{KEY_SYM}, 1};
    struct site site = *site_of(summing, runs);
    for (size_t i = 0; i < count; i++)
        runs[i].site = 0;
    struct counts part = {.sites = {&site, 1, 1}, .runs = {runs, count, count}};
    struct report report = {0};
    struct error *error = report_build(&report, &part, &by_function, &(struct filter){0});
    for (size_t i = 0; i < report.rows.count && !error; i++)
        error = add_function(summing, &site, &report.rows.items[i]);
    report_free(&report);
    return error;
}

static int compare_sites(const void *a, const void *b)
{
    return compare_u64(((const struct run_count *)a)->site, ((const struct run_count *)b)->site);
}

static struct error *add_transient_runs(struct summing *summing)
{
    VEC_SORT(&summing->transient_runs, compare_sites);
    struct run_count *runs = summing->transient_runs.items;
    size_t count = summing->transient_runs.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end].site == runs[first].site)
            end++;
        TRY(add_functions(summing, &runs[first], end - first));
    }
    return NULL;
}

/** Makes the key of @run, as if it had ended in no taken branch. */
static struct error *begin_run_row(struct summing *summing, const struct run_count *run,
                                   uint64_t start, struct sum_row *row)
{
    TRY(begin_row(summing, site_of(summing, run), row));
    row->key[PLACE_OFFSET] = start;
    row->key[RUN_SIZE] = run->size;
    row->key[RUN_INSTRUCTIONS] = run->instructions;
    row->key[RUN_ISA] = run->isa;
    row->key[RUN_LAST_SIZE] = run->last_size;
    return NULL;
}

/** The times that it ended in a taken branch come with the edges. */
static struct error *add_run(struct summing *summing, const struct run_count *run)
{
    struct image *image = site_of(summing, run)->image;
    uint64_t start = 0;
    if (!find_lasting_offset(summing, image, run->start, &start)) {
        TRY_ALLOC(VEC_PUSH(&summing->transient_runs, *run));
        return NULL;
    }
    struct sum_row row;
    TRY(begin_run_row(summing, run, start, &row));
    row.counts[0] = run->instructions ? run->executions - run->taken : run->cycles;
    return sum_add_row(summing->sum, run->instructions ? SUM_RUNS : SUM_CYCLES, row);
}

static struct error *add_edge(struct summing *summing, const struct edge_count *edge)
{
    const struct run_count *run = &summing->counts->runs.items[edge->run];
    uint64_t offset = 0;
    if (!find_lasting_offset(summing, site_of(summing, run)->image, run->start, &offset))
        return NULL;
    struct sum_row row;
    TRY(begin_run_row(summing, run, offset, &row));
    row.key[RUN_EXIT] = run->exit;
    if (find_lasting_offset(summing, edge->target_image, edge->target, &offset)) {
        TRY(number_image(summing, edge->target_image, &row.key[RUN_TARGET_IMAGE]));
        row.key[RUN_TARGET_OFFSET] = offset;
    }
    row.counts[0] = edge->count;
    return sum_add_row(summing->sum, SUM_RUNS, row);
}

static struct error *add_counts(struct summing *summing)
{
    VEC_FOR (site, &summing->counts->sites) {
        struct sum_row row;
        TRY(begin_row(summing, site, &row));
        row.counts[0] = site->totals.gaps;
        TRY(sum_add_row(summing->sum, SUM_SITE_GAPS, row));
    }
    VEC_FOR (run, &summing->counts->runs)
        TRY(add_run(summing, run));
    VEC_FOR (edge, &summing->counts->edges)
        TRY(add_edge(summing, edge));
    return add_transient_runs(summing);
}

/** Those that did not run too, so that `check --not-executed` knows their functions. */
static struct error *add_images(struct summing *summing, const struct image_set *images)
{
    struct table added = {0}; // instances of an image share its label
    struct error *error = NULL;
    for (size_t i = 0; i < images->images.count && !error; i++) {
        struct sum_row row = {.counts = {1}};
        error = number_image(summing, images->images.items[i], &row.key[0]);
        if (error || table_get_number(&added, row.key[0], 0))
            continue;
        error = table_put_number(&added, row.key[0], 0, 1)
                    ? sum_add_row(summing->sum, SUM_IMAGES, row)
                    : error_no_memory();
    }
    table_free(&added);
    return error;
}

static struct sum_row row_of_loss(enum gap_reason reason, const struct loss_count *count)
{
    return (struct sum_row){
        .key = {reason},
        .counts = {[LOSS_GAPS] = count->gaps,
                   [LOSS_BYTES] = min_u64(count->bytes, SUM_GREATEST_COUNT),
                   [LOSS_BRANCHES] = count->branches},
    };
}

static struct error *add_losses(struct summing *summing, const struct tally *tally)
{
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++)
        TRY(sum_add_row(summing->sum, SUM_GAPS, row_of_loss(reason, &tally->by_reason[reason])));
    VEC_FOR (loss, &tally->code_losses) {
        struct sum_row row = row_of_loss(loss->reason, &loss->count);
        TRY(number_image(summing, loss->image, &row.key[CODE_LOSS_IMAGE]));
        row.key[CODE_LOSS_PRIVILEGE] = loss->image ? 0 : loss->privilege;
        TRY(sum_add_row(summing->sum, SUM_CODE_LOSSES, row));
    }
    return NULL;
}

static struct error *add_totals(struct sum *sum, const struct capture *capture,
                                const struct tally *tally, bool is_filtered)
{
    struct losses losses = losses_of(capture, tally);
    const uint64_t totals[SUM_TOTAL_COUNT] = {
        [TOTAL_CAPTURES] = 1,
        [TOTAL_FILTERED_CAPTURES] = is_filtered,
        [TOTAL_CUT_OFF_CAPTURES] = losses.is_cut_off,
        [TOTAL_SNAPSHOT_CAPTURES] = losses.is_snapshot,
        [TOTAL_LOST_RECORDS] = losses.lost_records,
        [TOTAL_MALFORMED_RECORDS] = losses.malformed_records,
        [TOTAL_TRACE_BYTES] = capture->trace_bytes,
        [TOTAL_INSTRUCTIONS] = tally->instructions,
        [TOTAL_BRANCHES] = tally->branches,
        [TOTAL_CYCLES] = tally->cycles,
        [TOTAL_EXCEPTIONS] = tally->exceptions,
        [TOTAL_GAPS] = tally->gaps,
        [TOTAL_BAD_TIMESTAMPS] = tally->bad_timestamps,
    };
    for (size_t i = 0; i < SUM_TOTAL_COUNT; i++)
        TRY(sum_add_row(sum, SUM_TOTALS, (struct sum_row){.key = {i}, .counts = {totals[i]}}));
    return NULL;
}

static struct error *add_tables(struct summing *summing, const struct image_set *images,
                                const struct tally *tally)
{
    TRY(find_vmlinux_segments(summing, images->host.image));
    TRY(add_losses(summing, tally));
    TRY(add_images(summing, images));
    return add_counts(summing);
}

struct error *sum_add_capture(struct sum *sum, const struct capture *capture,
                              const struct tally *tally, const struct counts *counts,
                              bool is_filtered)
{
    TRY(add_totals(sum, capture, tally, is_filtered));
    struct summing summing = {.sum = sum, .counts = counts};
    struct error *error = add_tables(&summing, &capture->machine->images, tally);
    table_free(&summing.image_numbers);
    VEC_FREE(&summing.vmlinux_segments);
    VEC_FREE(&summing.transient_runs);
    return error;
}
