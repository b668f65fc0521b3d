#include "export/syscalls/syscall_view.h"

#include "analysis/syscalls/payloads.h"

/** What becomes of the samples of one event. */
enum treatment {
    TREAT_AS_UNWANTED = 1,
    TREAT_AS_EVENT,
    TREAT_AS_CALL,
    TREAT_AS_BOTH, // -e names an event that also reports calls
};

static enum treatment choose_treatment(const name_choice *names, const struct perf_attr *attr)
{
    if (event_name_reports_calls(attr->name))
        return name_choice_asks_for(names, attr->name) ? TREAT_AS_BOTH : TREAT_AS_CALL;
    bool has_payload = attr->type == ATTR_TYPE_TRACEPOINT ||
                       (attr->type == ATTR_TYPE_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT);
    return has_payload && name_choice_takes(names, attr->name) ? TREAT_AS_EVENT : TREAT_AS_UNWANTED;
}

static enum treatment treatment_of(const struct syscall_view *view, const struct event *event)
{
    return (enum treatment)table_get_number(&view->treatments, (uintptr_t)event->recorded->attr, 0);
}

/** Whether only a call's end tells if it is shown. */
static bool judges_by_the_end(const struct view_choices *choices)
{
    return choices->only_failures || choices->least_duration_ns;
}

static bool is_starting(const struct syscall_view *view, const struct call *call)
{
    return view->starting_tid && call->task.tid == view->starting_tid;
}

void syscall_view_announce(struct syscall_view *view, uint64_t time)
{
    const struct view_choices *choices = view->choices;
    if (choices->hides_lines || choices->hides_calls || judges_by_the_end(choices))
        return;
    for (const struct call *call; (call = tracker_announce(view->tracker, time));) {
        if (!is_starting(view, call))
            syscall_printer_announce(&view->printer, call);
    }
}

static struct error *on_entry(void *context, const struct call *call)
{
    struct syscall_view *view = context;
    if (view->sites)
        call_sites_claim(view->sites, &call->task);
    return NULL;
}

static bool is_chosen(const struct view_choices *choices, const struct call *call)
{
    if (!call->is_wanted || choices->hides_calls ||
        (choices->only_failures && !call_has_failed(call)))
        return false;
    return !choices->least_duration_ns ||
           (call_has_duration(call) && call_duration(call) >= choices->least_duration_ns);
}

static struct error *show_call(struct syscall_view *view, const struct call *call)
{
    view->calls_seen++;
    if (!is_chosen(view->choices, call))
        return NULL;
    view->items_shown++;
    bool was_shown_whole = call->is_announced && view->printer.lacks_exits;
    if (!view->choices->hides_lines && !was_shown_whole) {
        syscall_view_announce(view, call_line_time(call));
        syscall_printer_write_call(&view->printer, call);
    }
    return view->choices->wants_summary ? call_summary_add(&view->summary, call) : NULL;
}

static struct error *on_end(void *context, const struct call *call)
{
    struct syscall_view *view = context;
    if (view->sites && call->has_exit)
        call_sites_leave(view->sites, &call->task);
    if (likely(!is_starting(view, call)))
        return show_call(view, call);
    if (call->syscall->role != ROLE_EXECS || call_has_failed(call))
        return NULL;
    view->starting_tid = 0;
    struct call whole = *call;
    whole.is_announced = false; // no line has shown it
    return show_call(view, &whole);
}

static void show_event(struct syscall_view *view, const struct event *event, bool is_malformed)
{
    if (view->choices->hides_lines)
        return;
    view->items_shown++;
    syscall_view_announce(view, event->time);
    syscall_printer_write_event(&view->printer, event, is_malformed);
}

static struct error *on_other(void *context, const struct event *event, bool is_malformed)
{
    struct syscall_view *view = context;
    enum treatment treatment = treatment_of(view, event);
    view->losses.malformed_events += is_malformed;
    if (treatment == TREAT_AS_EVENT || (treatment == TREAT_AS_CALL && is_malformed))
        show_event(view, event, is_malformed);
    return NULL;
}

struct error *syscall_view_start(struct syscall_view *view, struct tracker_options options)
{
    view->printer.sites = view->sites;
    options.choice = &view->choices->names;
    options.formats = view->printer.formats;
    options.listener = (struct call_listener){view, on_entry, on_end, on_other};
    return tracker_new(&options, &view->tracker);
}

static void note_time(struct syscall_view *view, uint64_t time)
{
    if (!view->has_origin)
        view->printer.origin = time;
    view->has_origin = true;
}

struct error *syscall_view_take(struct syscall_view *view, const struct event *event)
{
    enum treatment treatment = treatment_of(view, event);
    if (unlikely(!treatment)) {
        const struct perf_attr *attr = event->recorded->attr;
        treatment = choose_treatment(&view->choices->names, attr);
        TRY_ALLOC(table_put_number(&view->treatments, (uintptr_t)attr, 0, treatment));
        note_time(view, event->time);
    }
    if (view->choices->shows_samples && tracker_passes(view->tracker, event))
        syscall_printer_write_sample(&view->printer, event);
    if (treatment == TREAT_AS_BOTH && tracker_passes(view->tracker, event))
        show_event(view, event, false);
    return tracker_take(view->tracker, event);
}

struct error *syscall_view_take_loss(struct syscall_view *view, const struct event *loss)
{
    note_time(view, loss->time);
    view->losses.lost_events = add_saturating(view->losses.lost_events, loss->lost_events);
    TRY(tracker_take_loss(view->tracker));
    view->starting_tid = 0; // its exec may be among the lost
    if (!view->choices->hides_lines)
        syscall_printer_write_loss(&view->printer, loss);
    return NULL;
}

struct error *syscall_view_finish(struct syscall_view *view)
{
    TRY(tracker_finish(view->tracker));
    call_summary_sort(&view->summary);
    return NULL;
}

void syscall_view_free(struct syscall_view *view)
{
    call_summary_free(&view->summary);
    tracker_free(view->tracker);
    table_free(&view->treatments);
}
