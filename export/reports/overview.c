#include "export/reports/overview.h"

#include "base/text.h"
#include "export/reports/guest_answer.h"
#include "export/reports/info.h"

#include <inttypes.h>

enum {
    TOP_FUNCTIONS = 5,
    BAR_CELLS = 20,
    WIDEST_SYMBOL = 40
};

struct screen {
    const struct overview *overview;
    const struct style *style;
    struct output *output;
    struct report threads;
    struct table tops;  // by thread and rank: a row of the functions
    struct table ranks; // by thread: how many of its rows have been ranked
    struct table sizes; // by thread: how many functions it ran
    int number_width;
    int symbol_width;
};

/** A counts file has no threads, so their names stand for them. */
static bool is_by_name(const struct screen *screen)
{
    return screen->overview->capture->summed.count > 0;
}

static uint64_t thread_key(const struct report_row *row)
{
    if (row->cells[KEY_COMM].name)
        return (uintptr_t)row->cells[KEY_COMM].name;
    return table_key_pair((int32_t)row->cells[KEY_PID].number, (int32_t)row->cells[KEY_TID].number);
}

static struct error *rank_functions(struct screen *screen)
{
    VEC_FOR (row, &screen->overview->functions->rows) {
        size_t rank = table_get_number(&screen->ranks, thread_key(row), 0);
        size_t size = table_get_number(&screen->sizes, thread_key(row), 0);
        TRY_ALLOC(table_put_number(&screen->ranks, thread_key(row), 0, rank + 1) &&
                  table_put_number(&screen->sizes, thread_key(row), 0, size + 1 + row->left_out));
        if (rank > TOP_FUNCTIONS)
            continue;
        TRY_ALLOC(table_put(&screen->tops, thread_key(row), rank, row));
        screen->symbol_width = (int)clamp_u64(text_width(row->cells[KEY_SYM].name),
                                              (uint64_t)screen->symbol_width, WIDEST_SYMBOL);
    }
    screen->number_width = (int)strlen(GROUPED(screen->threads.totals.instructions));
    return NULL;
}

static void write_bar(const struct screen *screen, double percent)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (size_t)(percent * BAR_CELLS * 8 / 100 + 0.5);
    size_t cells = length / 8;
    style_use(screen->style, screen->output, INK_ACCENT);
    if (screen->style->has_unicode) {
        output_repeat(screen->output, "█", cells);
        output_string(screen->output, eighths[length % 8]);
        cells += length % 8 != 0;
    } else {
        cells += length % 8 >= 4;
        output_repeat(screen->output, "#", cells);
    }
    style_use(screen->style, screen->output, INK_PLAIN);
    output_repeat(screen->output, " ", BAR_CELLS - cells);
}

static void write_amount(const struct screen *screen, uint64_t instructions, uint64_t whole)
{
    double percent = percent_of(instructions, whole);
    output_printf(screen->output, "  %5.1f%%  ", percent);
    write_bar(screen, percent);
    output_printf(screen->output, "  %*s  ", screen->number_width, GROUPED(instructions));
}

static void write_functions(const struct screen *screen, const struct report_row *thread)
{
    struct output *output = screen->output;
    size_t count = table_get_number(&screen->sizes, thread_key(thread), 0);
    // A line that sums up one function might as well name it.
    size_t shown = count <= TOP_FUNCTIONS + 1 ? count : TOP_FUNCTIONS;
    uint64_t rest = thread->totals.instructions;
    for (size_t rank = 0; rank < shown; rank++) {
        const struct report_row *row = table_get(&screen->tops, thread_key(thread), rank);
        if (percent_of(row->totals.instructions, screen->threads.totals.instructions) <
            screen->overview->least_percent) {
            shown = rank;
            break;
        }
        rest -= row->totals.instructions;
        write_amount(screen, row->totals.instructions, thread->totals.instructions);
        output_padded_text(output, row->cells[KEY_SYM].name, -screen->symbol_width);
        output_string(output, "  ");
        style_use(screen->style, output, INK_FAINT);
        output_text(output, path_base_name(row->cells[KEY_DSO].name));
        style_use(screen->style, output, INK_PLAIN);
        output_char(output, '\n');
    }
    if (shown < count) {
        write_amount(screen, rest, thread->totals.instructions);
        style_use(screen->style, output, INK_FAINT);
        output_printf(output, "(%s more functions)", GROUPED(count - shown));
        style_use(screen->style, output, INK_PLAIN);
        output_char(output, '\n');
    }
}

/** Its last name: a TID that was reused has one for each process. */
static const char *last_comm(const struct machine *machine, int32_t pid, int32_t tid)
{
    const struct thread *thread = machine_find_thread(machine, tid, TIME_NEVER);
    while (thread && thread->process->pid != pid)
        thread = thread->earlier;
    const char *comm = thread_comm_at(thread, TIME_NEVER);
    return comm ? comm : UNKNOWN_NAME;
}

static void write_thread(const struct screen *screen, const struct report_row *thread)
{
    struct output *output = screen->output;
    const struct totals *totals = &thread->totals;
    int32_t pid = (int32_t)thread->cells[KEY_PID].number;
    int32_t tid = (int32_t)thread->cells[KEY_TID].number;
    output_char(output, '\n');
    style_use(screen->style, output, INK_BOLD);
    output_printf(output, "%.1f%%  ",
                  percent_of(totals->instructions, screen->threads.totals.instructions));
    output_text(output, is_by_name(screen)
                            ? thread->cells[KEY_COMM].name
                            : last_comm(screen->overview->capture->machine, pid, tid));
    style_use(screen->style, output, INK_PLAIN);
    if (!is_by_name(screen))
        output_printf(output, "  (pid %" PRId32 ", tid %" PRId32 ")", pid, tid);
    output_printf(output, "  %s instruction%s", GROUPED(totals->instructions),
                  plural_s(totals->instructions));
    if (totals->cycles)
        output_printf(output, ", %s cycles", GROUPED(totals->cycles));
    if (totals->gaps) {
        output_string(output, ", ");
        style_use(screen->style, output, INK_WARNING);
        output_printf(output, "%s gap%s", GROUPED(totals->gaps), plural_s(totals->gaps));
        style_use(screen->style, output, INK_PLAIN);
    }
    const struct vcpu *vcpu = vcpus_find(screen->overview->vcpus, (struct task_id){pid, tid});
    if (vcpu) {
        output_string(output, "; vCPU: ");
        vcpu_write_text(vcpu, output);
    }
    output_char(output, '\n');
    write_functions(screen, thread);
}

static void write_heading(const struct screen *screen)
{
    const struct overview *overview = screen->overview;
    const struct totals *totals = &screen->threads.totals;
    uint64_t parts =
        is_by_name(screen) ? overview->capture->summed.count : screen->threads.rows.count;
    style_use(screen->style, screen->output, INK_BOLD);
    output_text(screen->output, overview->capture->name);
    style_use(screen->style, screen->output, INK_PLAIN);
    output_printf(screen->output, ": %s instruction%s and %s taken branch%s in %" PRIu64 " %s%s",
                  GROUPED(totals->instructions), plural_s(totals->instructions),
                  GROUPED(totals->branches), totals->branches == 1 ? "" : "es", parts,
                  is_by_name(screen) ? "capture" : "thread", plural_s(parts));
    if (overview->tally->is_partial)
        output_string(screen->output, " (filtered)");
    else if (totals->instructions != overview->tally->instructions)
        output_printf(screen->output, " (filtered from %s)",
                      GROUPED(overview->tally->instructions));
    output_char(screen->output, '\n');

    uint64_t count = tally_all_false_instructions(overview->tally);
    if (!count)
        return;
    style_use(screen->style, screen->output, INK_WARNING);
    output_printf(screen->output,
                  "%s of the capture's instructions %s probably false: the trace contradicts the "
                  "code at hand.",
                  GROUPED(count), count == 1 ? "is" : "are");
    style_use(screen->style, screen->output, INK_PLAIN);
    output_char(screen->output, '\n');
}

static struct error *write_screen(struct screen *screen)
{
    static const struct sort_order by_thread = {{KEY_PID, KEY_TID}, 2};
    static const struct sort_order by_name = {{KEY_COMM}, 1};
    const struct overview *overview = screen->overview;
    TRY(report_build(&screen->threads, overview->counts, is_by_name(screen) ? &by_name : &by_thread,
                     overview->filter));
    TRY(rank_functions(screen));

    write_heading(screen);
    report_limit(&screen->threads, overview->least_percent);
    VEC_FOR (thread, &screen->threads.rows)
        write_thread(screen, thread);
    output_char(screen->output, '\n');
    const struct capture *capture = overview->capture;
    if (capture->lost_records || (capture->file && capture->file->is_cut_off))
        output_string(screen->output, capture->lost_records
                                          ? "The kernel dropped records, so more may have run.\n"
                                          : "The file is cut off, so more may have run.\n");
    if (capture->summed.cut_off)
        output_string(screen->output, "Some captures were cut off, so more may have run.\n");
    info_write_losses(overview->capture, overview->tally, screen->style, screen->output);
    return NULL;
}

struct error *overview_rank(struct report *functions, const struct capture *capture,
                            const struct counts *counts, const struct filter *filter)
{
    static const struct sort_order by_thread = {{KEY_PID, KEY_TID, KEY_DSO, KEY_SYM}, 4};
    static const struct sort_order by_name = {{KEY_COMM, KEY_DSO, KEY_SYM}, 3};
    return report_build_top(functions, counts, capture->summed.count ? &by_name : &by_thread,
                            filter, TOP_FUNCTIONS + 1);
}

struct error *overview_write(const struct overview *overview, const struct style *style,
                             struct output *output)
{
    struct screen screen = {.overview = overview, .style = style, .output = output};
    struct error *error = write_screen(&screen);
    report_free(&screen.threads);
    table_free(&screen.tops);
    table_free(&screen.ranks);
    table_free(&screen.sizes);
    return error;
}
