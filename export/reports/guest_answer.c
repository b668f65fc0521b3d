#include "export/reports/guest_answer.h"

#include "base/text.h"
#include "export/json.h"
#include "timeline/filter.h"

#include <inttypes.h>

enum {
    TID_WIDTH = 9,
    COMM_WIDTH = 17,
    NS_PER_MS = 1000000,
    NS_PER_US = 1000,
};

typedef VEC(const struct wake_link *) link_list;

/** From the first thread to the answer. */
static struct error *list_links(const struct guest_search *search, link_list *links)
{
    size_t count = 0;
    for (const struct wake_link *link = search->answer; link; link = link->cause)
        count++;
    TRY_ALLOC(VEC_RESERVE(links, count));
    links->count = count;
    for (const struct wake_link *link = search->answer; count > 0; link = link->cause)
        links->items[--count] = link;
    return NULL;
}

static bool is_of_answer(const struct guest_search *search, const struct vcpu *vcpu)
{
    const struct task *found = &search->answer_task;
    return search->answer &&
           (found->pid < 0 ? vcpu->task.tid == found->tid : vcpu->task.pid == found->pid);
}

void vcpu_write_text(const struct vcpu *vcpu, struct output *output)
{
    if (vcpu->exits)
        output_printf(output, "%s exit%s", GROUPED(vcpu->exits), plural_s(vcpu->exits));
    else
        output_printf(output, "%s entr%s", GROUPED(vcpu->entries),
                      vcpu->entries == 1 ? "y" : "ies");
    if (vcpu->stays)
        output_printf(output, ", %s.%03" PRIu64 " ms in the guest",
                      GROUPED(vcpu->guest_ns / NS_PER_MS), vcpu->guest_ns % NS_PER_MS / NS_PER_US);
}

static void write_named_id(struct output *output, const char *what, int32_t id, const char *comm)
{
    output_printf(output, "%s %" PRId32, what, id);
    if (comm) {
        output_string(output, " (");
        output_text(output, comm);
        output_char(output, ')');
    }
}

static void write_heading(const struct guest_answer *answer, struct output *output)
{
    const struct guest_search *search = answer->search;
    const struct task *found = &search->answer_task;
    bool is_vcpu = strcmp(search->question.goal, GUEST_EXIT_EVENT) == 0;
    write_named_id(output, is_vcpu ? "vCPU thread" : "Thread", search->answer->tid, found->comm);
    if (found->pid < 0)
        output_string(output, " of an unknown process");
    else
        write_named_id(output, " of process", found->pid, answer->leader_comm);
}

static void write_thread(struct output *output, int32_t tid, const char *comm)
{
    output_signed(output, tid, TID_WIDTH, ' ');
    output_string(output, "  ");
    output_padded_text(output, comm ? comm : UNKNOWN_NAME, -COMM_WIDTH);
}

static void end_line_with_time(const struct guest_answer *answer, uint64_t time,
                               struct output *output)
{
    if (answer->has_times)
        output_printf(output, " at %" PRIu64 ".%06" PRIu64, time / NS_PER_SECOND,
                      time % NS_PER_SECOND / NS_PER_US);
    output_char(output, '\n');
}

static void write_chain(const struct guest_answer *answer, const link_list *links,
                        struct output *output)
{
    output_string(output, "\nChain:\n");
    for (size_t i = 1; i < links->count; i++) {
        const struct wake_link *link = links->items[i];
        write_thread(output, link->cause->tid, link->cause_comm);
        output_printf(output, "%s %" PRId32, link->kind == LINK_FORKED ? "started" : "woke",
                      link->tid);
        end_line_with_time(answer, link->time, output);
    }
    const struct guest_search *search = answer->search;
    write_thread(output, search->answer->tid, search->answer_task.comm);
    output_string(output, "did ");
    output_text(output, search->question.goal);
    end_line_with_time(answer, search->answer_time, output);
}

static void write_vcpus(const struct guest_answer *answer, struct output *output)
{
    const char *heading = "\nThe process's vCPU threads:\n";
    VEC_FOR (vcpu, &answer->vcpus->threads) {
        if (!is_of_answer(answer->search, vcpu))
            continue;
        output_string(output, heading);
        heading = "";
        write_thread(output, vcpu->task.tid, vcpu->task.comm);
        vcpu_write_text(vcpu, output);
        output_char(output, '\n');
    }
}

struct error *guest_answer_write_text(const struct guest_answer *answer, const struct style *style,
                                      struct output *output)
{
    if (!answer->search->answer)
        return NULL;
    link_list links = {0};
    TRY(list_links(answer->search, &links));
    style_use(style, output, INK_BOLD);
    write_heading(answer, output);
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    write_chain(answer, &links, output);
    write_vcpus(answer, output);
    VEC_FREE(&links);
    return NULL;
}

static void add_known_id(struct json_object *document, const char *key, int32_t id)
{
    if (id < 0)
        json_add(document, key, NULL);
    else
        json_add_id(document, key, id);
}

static void add_vcpu(struct json_object *object, const struct vcpu *vcpu)
{
    json_add_id(object, "tid", vcpu->task.tid);
    json_add_text(object, "comm", vcpu->task.comm);
    json_add_count(object, "entries", vcpu->entries);
    json_add_count(object, "exits", vcpu->exits);
    if (vcpu->stays)
        json_add_count(object, "guest_ns", vcpu->guest_ns);
    else
        json_add(object, "guest_ns", NULL);
}

struct error *guest_answer_write_json(const struct guest_answer *answer, struct output *output)
{
    const struct guest_search *search = answer->search;
    link_list links = {0};
    TRY(list_links(search, &links));
    struct json_object *document = json_document_new();
    add_known_id(document, "vcpu", search->answer ? search->answer->tid : -1);
    add_known_id(document, "tgid", search->answer ? search->answer_task.pid : -1);
    struct json_object *chain = json_add_array(document, "chain");
    VEC_FOR (link, &links)
        json_add_id(chain, NULL, (*link)->tid);
    struct json_object *vcpus = json_add_array(document, "vcpus");
    VEC_FOR (vcpu, &answer->vcpus->threads) {
        if (is_of_answer(search, vcpu))
            add_vcpu(json_add_object(vcpus, NULL), vcpu);
    }
    json_document_write(document, output);
    VEC_FREE(&links);
    return NULL;
}
