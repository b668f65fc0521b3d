#include "cmd/guest.h"

#include "base/text.h"
#include "cmd/live_run.h"

enum {
    FIRST_GUEST_CID = 3, // those before it are the hypervisor, the loopback and the host
    LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60,
};

static struct error *set_from(void *target, const char *value)
{
    return option_number("--from", value, 1, INT32_MAX, &((struct guest_settings *)target)->from);
}

static struct error *set_until(void *target, const char *value)
{
    ((struct guest_settings *)target)->until = value;
    if (!strchr(value, ':') || strpbrk(value, ",*?["))
        return error_new(ERROR_USAGE, "--until takes one tracepoint as SYSTEM:EVENT, not '%s'",
                         value);
    return NULL;
}

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "json", NULL};
    return option_choose("--format", value, names, &((struct guest_settings *)target)->format);
}

static struct error *set_timeout(void *target, const char *value)
{
    return option_number("--timeout", value, 1, LONGEST_TIMEOUT_SECONDS,
                         &((struct guest_settings *)target)->timeout_seconds);
}

static struct error *set_cid(void *target, const char *value)
{
    return option_number("--cid", value, FIRST_GUEST_CID, UINT32_MAX - 1,
                         &((struct guest_settings *)target)->cid);
}

static struct error *set_port(void *target, const char *value)
{
    return option_number("--port", value, 1, UINT32_MAX, &((struct guest_settings *)target)->port);
}

static const struct option_spec guest_specs[] = {
    {0, "from", "TID", "the thread at which the chain starts", CALLS(set_from)},
    {0, "cid", "N", "live: start it with a vsock connection to this guest", CALLS(set_cid)},
    {0, "port", "P", "of that connection (default: one that no program has)", CALLS(set_port)},
    {0, "until", "EVENT", "the tracepoint that ends it (default " GUEST_EXIT_EVENT ")",
     CALLS(set_until)},
    {0, "timeout", "SECONDS", "live: how long to wait for an answer (default 10)",
     CALLS(set_timeout)},
    {0, "format", "NAME", "text (default) or json", CALLS(set_format)},
};

struct error *guest_tell(struct session *session, const struct guest_settings *settings,
                         const struct guest_answer *answer)
{
    const struct guest_search *search = answer->search;
    if (settings->format == GUEST_JSON)
        TRY(guest_answer_write_json(answer, session->output));
    else
        TRY(guest_answer_write_text(answer, &session->style, session->output));
    TRY(output_flush(session->output));

    note_list notes = {0};
    if (search->malformed && !session->options.is_quiet)
        notes_add(&notes, "skipped %s event%s whose payload is missing or too short",
                  GROUPED(search->malformed), plural_s(search->malformed));
    terminal_say_all("warning", &notes);
    if (!search->answer)
        guest_search_explain(search, &notes);
    terminal_say_all(NULL, &notes);
    session->status = search->answer ? STATUS_DONE : STATUS_NO_ANSWER;
    return NULL;
}

static struct error *refuse_unknown_goal(const struct capture *capture, const char *goal)
{
    struct nearest_word nearest = {.typed = goal};
    VEC_FOR (attr, &capture->attrs) {
        if ((*attr)->type == ATTR_TYPE_TRACEPOINT)
            nearest_word_consider(&nearest, (*attr)->name);
    }
    return error_new(ERROR_USAGE, "--until: %s has no tracepoint %s; %s%s%s", capture->name, goal,
                     nearest.word ? "did you mean " : "`etmscope script` shows what it has",
                     nearest.word ? nearest.word : "", nearest.word ? "?" : "");
}

static struct error *search_capture(struct session *session, const struct guest_settings *settings,
                                    struct guest_findings *findings)
{
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    const struct capture *capture = session->capture;
    struct guest_search *search = &findings->search;
    struct guest_question question = {.from = (int32_t)settings->from,
                                      .goal = guest_goal(settings)};
    TRY(guest_search_init(search, &question, capture->formats));
    if (settings->until && !search->goal.exists)
        return refuse_unknown_goal(capture, settings->until);
    TRY(guest_search_read(search, capture));
    TRY(vcpus_gather(&findings->vcpus, capture));

    const struct thread *leader =
        machine_find_thread(capture->machine, search->answer_task.pid, search->answer_time);
    return guest_tell(session, settings,
                      &(struct guest_answer){search, &findings->vcpus,
                                             thread_comm_at(leader, search->answer_time),
                                             capture->is_timed});
}

static bool is_live(const struct session *session, const struct guest_settings *settings)
{
    return settings->cid || live_run_is_asked_for(session);
}

static struct error *check_settings(const struct session *session,
                                    const struct guest_settings *settings)
{
    const struct live_options *live = &session->options.live;
    if (settings->port && !settings->cid)
        return error_new(ERROR_USAGE, "--port needs --cid");
    if ((settings->from != 0) + (settings->cid != 0) + (session->operands.count != 0) != 1)
        return error_new(
            ERROR_USAGE,
            "say where the chain starts, with one of --from TID, --cid N and -- COMMAND");
    if (settings->cid && (live->pid_count || live->controller.cgroup))
        return error_new(ERROR_USAGE,
                         "--cid watches every task, so it goes with neither -p nor -G");
    if (!is_live(session, settings) && settings->timeout_seconds)
        return error_new(ERROR_USAGE,
                         "--timeout is for a live search; add -a to watch this machine");
    if (is_live(session, settings) && session->options.has_input)
        return error_new(ERROR_USAGE, "-i names a capture, which goes with --from TID alone; a "
                                      "command, --cid, -a, -p and -G watch this machine");
    return is_live(session, settings) ? NULL : live_options_refuse_buffering(live);
}

static struct error *run_guest(struct session *session, void *opaque_settings)
{
    const struct guest_settings *settings = opaque_settings;
    TRY(check_settings(session, settings));
    struct guest_findings findings = {0};
    struct error *error = is_live(session, settings)
                              ? guest_search_live(session, settings, &findings)
                              : search_capture(session, settings, &findings);
    guest_search_free(&findings.search);
    vcpus_free(&findings.vcpus);
    return error;
}

const struct command guest_command = {
    .name = "guest",
    .summary = "find the KVM guest that a thread talks to",
    .description =
        "Follows the wake-ups that one thread sets off, leaving out those made in interrupts,\n"
        "until a woken thread comes out of a KVM guest. Gives that vCPU thread, its process and\n"
        "the chain, or exits with 1. With --from it reads a capture. With a command, --cid, -a, "
        "-p\n"
        "or -G it watches this machine: every task, unless -p or -G narrows that.\n",
    .examples = "  perf record -a -e sched:sched_waking -e kvm:kvm_entry -e kvm:kvm_exit\n"
                "  etmscope guest --from 4242 --format json\n"
                "  etmscope guest -- ssh builder true\n"
                "  etmscope guest --cid 3\n",
    .shared_groups = OPTIONS_INPUT | OPTIONS_LIVE | OPTIONS_GENERAL,
    .own_options = OPTION_GROUP("Options", guest_specs),
    .settings_size = sizeof(struct guest_settings),
    .operand_name = "[-- COMMAND...]",
    .run = run_guest,
};
