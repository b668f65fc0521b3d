#include "cmd/cgroup_options.h"

#include "base/text.h"

struct error *session_require_cgroups(const struct session *session, const char *option)
{
    if (session->capture->machine->cgroups.has_members)
        return NULL;
    return error_new(ERROR_USAGE,
                     "%s: %s has no sample that names a cgroup. Record with `perf record "
                     "--all-cgroups`, and beside the trace an event that gives samples, such as "
                     "`-e sched:sched_switch`",
                     option, session->capture->name);
}

static void note_if_empty(const struct machine *machine, const char *wanted, note_list *notes)
{
    struct nearest_word nearest = {.typed = wanted};
    VEC_FOR (thread, &machine->threads) {
        VEC_FOR (stay, &(*thread)->cgroups) {
            if (cgroup_is_within(stay->path, wanted))
                return;
            nearest_word_consider(&nearest, stay->path);
        }
    }
    notes_add(notes, "--cgroup: no thread was seen in %s; %s%s%s", wanted,
              nearest.word ? "did you mean " : "`etmscope script -F tid,cgroup` shows the cgroups",
              nearest.word ? nearest.word : "", nearest.word ? "?" : "");
}

struct error *session_check_cgroup_filter(const struct session *session)
{
    const name_list *wanted = &session->options.filter.cgroups;
    if (wanted->count == 0)
        return NULL;
    TRY(session_require_cgroups(session, "--cgroup"));
    note_list notes = {0};
    VEC_FOR (name, wanted) {
        if (!session->options.is_quiet && strcmp(*name, UNKNOWN_NAME) != 0)
            note_if_empty(session->capture->machine, *name, &notes);
    }
    terminal_say_all("warning", &notes);
    return NULL;
}
