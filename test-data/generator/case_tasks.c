// The statements of a case about threads, their maps and their switches.
#include "test-data/generator/case_story.h"

enum {
    INIT_PID = 1
};

/** A new thread is a process of its own, unless the statement gives a `pid`. */
static void introduce_thread(struct story *story, struct builder_origin *at)
{
    at->pid = story_id(story, "pid", at->tid);
    if (at->pid && !table_put_number(&story->pids, (uint64_t)at->tid, 0, (size_t)at->pid))
        case_keep_error(story->text, error_no_memory());
}

/** Takes the first name off a list with commas. */
static const char *next_name(struct story *story, const char **list)
{
    size_t length = strcspn(*list, ",");
    const char *name = case_copy(story->text, *list, length);
    *list += length + ((*list)[length] == ',');
    return name;
}

static void map_binary(struct story *story, struct builder_origin at, const char *name)
{
    const struct case_binary *binary = case_code_binary(story->code, story->line, name);
    if (!binary)
        return;
    struct mapped_file file = {
        .path = binary->path,
        .start = story_number(story, "address", binary->address),
        .size = binary->map_size,
        .offset = ELF_TEXT_OFFSET,
        .build_id = binary->build_id,
    };
    if (words_flag(story->words, "old-record"))
        builder_mmap(story->builder, at, &file);
    else
        builder_mmap2(story->builder, at, &file);
}

static void map_binaries(struct story *story, struct builder_origin at, const char *list)
{
    while (*list)
        map_binary(story, at, next_name(story, &list));
}

/** A program is named after its first binary, unless the statement gives a `comm`. */
static const char *program_name(struct story *story)
{
    const char *maps = words_text(story->words, "maps", "");
    const char *comm = words_text(story->words, "comm", next_name(story, &maps));
    if (!*comm)
        case_fail(story->text, story->line, "comm or maps is missing");
    return comm;
}

static void tell_thread(struct story *story)
{
    struct builder_origin at = story_untimed_origin(story);
    introduce_thread(story, &at);
    if (!story->default_tid)
        story->default_tid = at.tid;
    int32_t parent = at.pid == at.tid ? INIT_PID : at.pid;
    builder_fork(story->builder, at, parent, parent);
    builder_comm(story->builder, at, program_name(story));
    map_binaries(story, at, words_text(story->words, "maps", ""));
}

static void tell_exec(struct story *story)
{
    struct builder_origin at = story_origin(story);
    builder_exec(story->builder, at, program_name(story));
    map_binaries(story, at, words_text(story->words, "maps", ""));
}

static void tell_comm(struct story *story)
{
    const char *comm = words_take(story->text, story->words, story->line);
    builder_comm(story->builder, story_origin(story), comm);
}

static void tell_map(struct story *story)
{
    const char *list = words_take(story->text, story->words, story->line);
    map_binaries(story, story_origin(story), list);
}

static void tell_fork(struct story *story)
{
    struct builder_origin at = story_origin(story);
    int32_t parent = story_id(story, "parent", story->default_tid);
    introduce_thread(story, &at);
    builder_fork(story->builder, at, story_pid_of(story, parent), parent);
}

static void tell_exit(struct story *story)
{
    builder_exit(story->builder, story_origin(story), INIT_PID);
}

static void tell_switch(struct story *story)
{
    struct builder_origin from = story_origin(story);
    struct builder_origin to = from;
    to.tid = story_id(story, "to", 0);
    to.pid = story_pid_of(story, to.tid);
    builder_switch_cpu_wide(story->builder, from, true, to.pid, to.tid);
    builder_switch_cpu_wide(story->builder, to, false, from.pid, from.tid);
}

static void tell_switch_in(struct story *story)
{
    builder_switch(story->builder, story_origin(story), false);
}

static void tell_switch_out(struct story *story)
{
    builder_switch(story->builder, story_origin(story), true);
}

static void tell_cgroup(struct story *story)
{
    builder_cgroup(story->builder, story_untimed_origin(story), story_number(story, "id", 0),
                   words_text(story->words, "path", "/"));
}

const struct statement_kind task_statements[] = {
    {"thread", tell_thread},
    {"exec", tell_exec},
    {"comm", tell_comm},
    {"map", tell_map},
    {"fork", tell_fork},
    {"exit", tell_exit},
    {"switch", tell_switch},
    {"switch-in", tell_switch_in},
    {"switch-out", tell_switch_out},
    {"cgroup", tell_cgroup},
    {NULL, NULL},
};
