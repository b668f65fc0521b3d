#include "analysis/advice/debug_advice.h"
#include "analysis/advice/name_advice.h"
#include "analysis/advice/remedies.h"
#include "cmd/script.h"
#include "export/script/call_trace.h"
#include "export/script/endings_text.h"
#include "export/script/sample_queue.h"

#include <unistd.h>

enum {
    DEFAULT_FINAL_FRAMES = 64
};

struct printing {
    struct session *session;
    struct itrace itrace;
    struct sample_printer printer;
    struct sample_queue *queue; // may be NULL
    bool is_filtered;
    bool has_printed;

    bool needs_stacks;
    bool is_call_trace;
    struct call_trace call_trace;
    struct stacks stacks;
};

static void print_sample(struct printing *printing, const struct sample *sample,
                         const struct thread_stack *stack)
{
    if (printing->is_filtered && !filter_passes_sample(&printing->session->options.filter, sample))
        return;
    if (printing->queue)
        sample_queue_add(printing->queue, sample);
    else
        sample_printer_write(&printing->printer, sample, stack);
    printing->has_printed = true;
}

/** In a call trace, the stacks print the lines as the branches move them. */
static struct error *print_with_stacks(struct printing *printing, const struct sample *sample)
{
    struct thread_stack *stack = NULL;
    printing->call_trace.time = sample->time;
    TRY(stacks_take_sample(&printing->stacks, sample, printing->is_call_trace, &stack));
    if (sample->kind != SAMPLE_OF_EVENT_END &&
        !(printing->is_call_trace && sample->kind == SAMPLE_OF_BRANCH))
        print_sample(printing, sample, printing->itrace.stack_depth ? stack : NULL);
    return NULL;
}

static void warn_of_empty_fields(const struct printing *printing)
{
    struct session *session = printing->session;
    const struct sample_code *code = &printing->printer.code;
    if (session->options.is_quiet || !printing->has_printed)
        return;
    note_list notes = {0};
    if (code->wants_ipc && timeline_tally(session->timeline)->cycles == 0)
        notes_add(&notes, "-F ipc needs cycle counts; %s", remedy_for_no_cycles(session->capture));
    VEC_FOR (image, &session->capture->machine->images.images) {
        if (code->wants_source && (*image)->was_decoded &&
            filter_passes_image(&session->options.filter, *image))
            advise_on_lines(*image, &notes);
    }
    progress_bar_erase(&session->progress);
    terminal_say_all("warning", &notes);
}

static struct error *explain_empty_graph(struct session *session, const name_list *functions)
{
    note_list notes = {0};
    struct error *error = NULL;
    for (size_t i = 0; i < functions->count && !error; i++)
        error = advise_on_function(&session->capture->machine->images, functions->items[i],
                                   &session->options.filter, &notes);
    progress_bar_erase(&session->progress);
    terminal_say_all(NULL, &notes);
    return error;
}

static struct error *print_all(struct printing *printing)
{
    struct session *session = printing->session;
    TRY(sample_code_init(&printing->printer.code, &printing->printer.fields));
    printing->itrace.wants_event_ends = printing->needs_stacks || printing->printer.code.wants_ipc;
    AUTO(sampler_free) struct sampler *sampler = NULL;
    TRY(sampler_new(session->timeline, &printing->itrace, &sampler));
    struct workers *workers = timeline_workers(session->timeline);
    if (workers && !printing->needs_stacks && sample_queue_can_serve(&printing->printer))
        TRY(sample_queue_new(&printing->printer, workers, &printing->queue));
    while (!session->output->failure) {
        const struct sample *sample = NULL;
        TRY(sampler_next(sampler, &sample));
        if (!sample)
            break;
        if (sample_code_needs_samples(&printing->printer.code))
            TRY(sample_code_take(&printing->printer.code, sample));
        if (printing->needs_stacks)
            TRY(print_with_stacks(printing, sample));
        else if (sample->kind != SAMPLE_OF_EVENT_END)
            print_sample(printing, sample, NULL);
        if (printing->queue && !printing->is_filtered && sample->kind == SAMPLE_OF_BRANCH)
            sample_queue_add_branches(printing->queue, sampler);
    }
    sample_queue_free(TAKE(printing->queue));
    TRY(output_flush(session->output));
    warn_of_empty_fields(printing);
    const struct call_trace *trace = &printing->call_trace;
    bool has_empty_graph = printing->is_call_trace && trace->graph_functions->count &&
                           !trace->has_printed && session_tally(session)->instructions;
    if (printing->needs_stacks && (printing->has_printed || trace->has_printed))
        TRY(session_warn_of_stripped(session));
    if (has_empty_graph)
        TRY(explain_empty_graph(session, trace->graph_functions));
    return session_close(session, printing->has_printed || trace->has_printed || has_empty_graph);
}

static void prepare_call_trace(struct printing *printing, const struct script_settings *settings)
{
    printing->is_call_trace = true;
    printing->itrace.wants_branches = printing->itrace.wants_gaps = true;
    printing->itrace.branch_filter = 0;
    printing->call_trace = (struct call_trace){
        .printer = &printing->printer,
        .filter = &printing->session->options.filter,
        .graph_functions = &settings->graph_functions,
        .max_depth = (size_t)settings->max_stack,
        .shows_returns = settings->wants_returns,
    };
    printing->stacks.listener = call_trace_listener(&printing->call_trace);
}

static enum past_needed past_needed(const struct itrace *itrace,
                                    const struct script_settings *settings)
{
    if (settings->wants_calls || settings->wants_returns || itrace->stack_depth)
        return PAST_OF_ALL;
    bool has_period =
        itrace->wants_instructions && (itrace->period > 1 || itrace->unit != PERIOD_INSTRUCTIONS);
    bool has_ipc = settings->has_fields && field_choice_has(&settings->fields, FIELD_IPC);
    return has_period || has_ipc || itrace->history_size || itrace->wants_gaps ? PAST_OF_LANE
                                                                               : PAST_OF_NONE;
}

struct error *script_print_samples(struct session *session, const struct script_settings *settings)
{
    // On a terminal the lines themselves show progress, and a bar would get in among them.
    session->progress.is_enabled &= !isatty(STDOUT_FILENO);
    struct timeline_options wanted = {
        .filter = &session->options.filter,
        .past = past_needed(&session->options.itrace, settings),
        .skips_trace = settings->skips_trace,
        .wants_switches = settings->shows_switches,
        .wants_losses =
            settings->shows_losses || (session->capture->formats && !settings->has_fields),
    };
    TRY(session_open_timeline(session, wanted));
    struct printing printing = {
        .session = session,
        .itrace = session->options.itrace,
        .is_filtered = !filter_is_empty(&session->options.filter),
    };
    if (settings->wants_calls || settings->wants_returns)
        prepare_call_trace(&printing, settings);
    printing.needs_stacks = printing.is_call_trace || printing.itrace.stack_depth;
    printing.printer = (struct sample_printer){
        .capture = session->capture,
        .output = session->output,
        .fields = settings->has_fields ? settings->fields : field_choice_default(),
        .shows_nanoseconds = settings->shows_nanoseconds || printing.is_call_trace,
        .trace_has_time = timeline_clock(session->timeline)->kind != TIME_NONE,
        .time_base = settings->is_delta      ? TIME_FROM_PREVIOUS
                     : settings->is_relative ? TIME_FROM_FIRST
                                             : TIME_FROM_ZERO,
        .max_frames = (size_t)settings->max_stack,
    };
    sample_printer_init(&printing.printer, &printing.itrace);

    struct error *error = print_all(&printing);
    sample_queue_free(printing.queue);
    sample_code_free(&printing.printer.code);
    call_trace_free(&printing.call_trace);
    stacks_free(&printing.stacks);
    return error;
}

struct error *script_print_endings(struct session *session, const struct script_settings *settings)
{
    TRY(session_open_timeline(session, (struct timeline_options){.skips_recorded = true}));
    struct itrace itrace = endings_itrace();
    AUTO(sampler_free) struct sampler *sampler = NULL;
    TRY(sampler_new(session->timeline, &itrace, &sampler));
    struct endings_options options = {
        .filter = &session->options.filter,
        .branch_count = (size_t)settings->last_count,
        .max_frames = settings->max_stack ? (size_t)settings->max_stack : DEFAULT_FINAL_FRAMES,
        .is_per_cpu = settings->is_per_cpu,
    };
    struct endings endings = {0};
    struct error *error = endings_gather(&endings, sampler, &options);
    progress_bar_erase(&session->progress);
    if (!error)
        endings_write(&endings, timeline_clock(session->timeline)->kind != TIME_NONE,
                      &session->style, session->output);
    bool has_answer = endings.list.count > 0;
    endings_free(&endings);
    TRY(error);
    if (has_answer)
        TRY(session_warn_of_stripped(session));
    return session_close(session, has_answer);
}
