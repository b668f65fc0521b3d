// The statements of a case that write tracepoint samples.
#include "test-data/generator/case_story.h"

enum {
    TASK_SLEEPING = 1
};

#define TRACEPOINT_IP UINT64_C(0xffff800008020000)

static struct builder_origin sample_origin(struct story *story)
{
    builder_set_sample_context(story->builder, story_number(story, "cgroup", 0),
                               (uint8_t)story_number(story, "flags", 0));
    return story_origin(story);
}

static void tell_sys_enter(struct story *story)
{
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT] = {story_number(story, "arg", 0)};
    builder_sys_enter(story->builder, sample_origin(story), TRACEPOINT_IP, story_id(story, "nr", 0),
                      arguments);
}

static void tell_sys_exit(struct story *story)
{
    builder_sys_exit(story->builder, sample_origin(story), TRACEPOINT_IP, story_id(story, "nr", 0),
                     (int64_t)story_number(story, "result", 0));
}

static void tell_sched_switch(struct story *story)
{
    struct task_switch change = {
        .prev_comm = words_text(story->words, "comm", "prev"),
        .prev_state = TASK_SLEEPING,
        .next_comm = words_text(story->words, "to-comm", "next"),
        .next_tid = story_id(story, "to", 0),
    };
    builder_sched_switch(story->builder, sample_origin(story), TRACEPOINT_IP, &change);
}

static void tell_sched_waking(struct story *story)
{
    builder_sched_waking(story->builder, sample_origin(story), TRACEPOINT_IP,
                         story_id(story, "to", 0));
}

static void tell_kvm_entry(struct story *story)
{
    builder_kvm_entry(story->builder, sample_origin(story), TRACEPOINT_IP);
}

static void tell_kvm_exit(struct story *story)
{
    builder_kvm_exit(story->builder, sample_origin(story), TRACEPOINT_IP);
}

const struct statement_kind sample_statements[] = {
    {"sys-enter", tell_sys_enter},
    {"sys-exit", tell_sys_exit},
    {"sched-switch", tell_sched_switch},
    {"sched-waking", tell_sched_waking},
    {"kvm-entry", tell_kvm_entry},
    {"kvm-exit", tell_kvm_exit},
    {NULL, NULL},
};
