#include "test-data/generator/case_records.h"

#include "base/table.h"
#include "test-data/generator/case_packets.h"
#include "test-data/generator/case_simpleperf.h"
#include "test-data/generator/jitdump_writer.h"

#include <limits.h>

enum {
    DEFAULT_STEP_NS = 10,
    INIT_PID = 1,
    TASK_SLEEPING = 1,
};

#define JITDUMP_NAME "jit-%d.dump"
#define JITDUMP_ADDRESS UINT64_C(0x7f000000)
#define TRACEPOINT_IP UINT64_C(0xffff800008020000)

struct story {
    struct case_text *text;
    const struct case_code *code;
    const struct case_setup *setup;
    struct capture_builder *builder;
    struct table pids;   // by TID
    int32_t default_tid; // the first thread's
    uint64_t now_ns;     // the latest time so far
    struct packer jitdump;
    bool has_jit_counter;

    // The statement at hand.
    struct word *words;
    unsigned line;
};

static uint64_t number(struct story *story, const char *key, uint64_t fallback)
{
    return words_number(story->text, story->words, key, fallback);
}

static int32_t id(struct story *story, const char *key, int32_t fallback)
{
    return (int32_t)number(story, key, (uint64_t)fallback);
}

static int32_t pid_of(const struct story *story, int32_t tid)
{
    size_t pid = table_get_number(&story->pids, (uint64_t)tid, 0);
    return pid ? (int32_t)pid : tid;
}

static struct builder_origin untimed_origin(struct story *story)
{
    int32_t tid = id(story, "tid", story->default_tid);
    return (struct builder_origin){.pid = pid_of(story, tid),
                                   .tid = tid,
                                   .cpu = id(story, "cpu", story->setup->units.items[0].cpu)};
}

static uint64_t take_time(struct story *story)
{
    uint64_t time_ns = number(story, "at", story->now_ns + DEFAULT_STEP_NS);
    story->now_ns = max_u64(story->now_ns, time_ns);
    return time_ns;
}

static struct builder_origin origin(struct story *story)
{
    struct builder_origin at = untimed_origin(story);
    at.time_ns = take_time(story);
    return at;
}

static struct builder_origin sample_origin(struct story *story)
{
    builder_set_sample_context(story->builder, number(story, "cgroup", 0),
                               (uint8_t)number(story, "flags", 0));
    return origin(story);
}

/** A new thread is a process of its own, unless the statement gives a `pid`. */
static void introduce_thread(struct story *story, struct builder_origin *at)
{
    at->pid = id(story, "pid", at->tid);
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
        .start = number(story, "address", binary->address),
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
    struct builder_origin at = untimed_origin(story);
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
    struct builder_origin at = origin(story);
    builder_exec(story->builder, at, program_name(story));
    map_binaries(story, at, words_text(story->words, "maps", ""));
}

static void tell_comm(struct story *story)
{
    const char *comm = words_take(story->text, story->words, story->line);
    builder_comm(story->builder, origin(story), comm);
}

static void tell_map(struct story *story)
{
    const char *list = words_take(story->text, story->words, story->line);
    map_binaries(story, origin(story), list);
}

static void tell_fork(struct story *story)
{
    struct builder_origin at = origin(story);
    int32_t parent = id(story, "parent", story->default_tid);
    introduce_thread(story, &at);
    builder_fork(story->builder, at, pid_of(story, parent), parent);
}

static void tell_exit(struct story *story)
{
    builder_exit(story->builder, origin(story), INIT_PID);
}

static void tell_switch(struct story *story)
{
    struct builder_origin from = origin(story);
    struct builder_origin to = from;
    to.tid = id(story, "to", 0);
    to.pid = pid_of(story, to.tid);
    builder_switch_cpu_wide(story->builder, from, true, to.pid, to.tid);
    builder_switch_cpu_wide(story->builder, to, false, from.pid, from.tid);
}

static void tell_switch_in(struct story *story)
{
    builder_switch(story->builder, origin(story), false);
}

static void tell_switch_out(struct story *story)
{
    builder_switch(story->builder, origin(story), true);
}

static void tell_lost(struct story *story)
{
    builder_lost(story->builder, origin(story), number(story, "count", 1));
}

static void tell_itrace_start(struct story *story)
{
    builder_itrace_start(story->builder, origin(story));
}

static void tell_hw_id(struct story *story)
{
    struct builder_origin at = origin(story);
    const struct trace_unit *unit = case_setup_unit(story->setup, at.cpu);
    if (!unit)
        case_fail(story->text, story->line, "there is no statement `cpu %d`", at.cpu);
    else if (unit->sink)
        builder_hw_id_in_sink(story->builder, at, unit->trace_id, unit->sink);
    else
        builder_hw_id(story->builder, at, unit->trace_id);
}

static uint64_t aux_flags(struct story *story)
{
    return (words_flag(story->words, "truncated") ? AUX_TRUNCATED : 0) |
           (words_flag(story->words, "collision") ? AUX_COLLISION : 0) |
           (story->setup->options.snapshot ? AUX_OVERWRITE : 0) |
           (story->setup->is_raw ? AUX_FORMAT_RAW : 0);
}

static void tell_piece(struct story *story)
{
    struct builder_origin at = untimed_origin(story);
    uint64_t flags = aux_flags(story);
    bool has_record = !words_flag(story->words, "no-record");
    words_find(story->words, "at"); // it is no packet, but its default depends on them

    struct packer trace = {0};
    uint64_t end_ns = case_packets_encode(story->code, story->setup, at.cpu, story->words, &trace);
    story->now_ns = max_u64(story->now_ns, end_ns);
    at.time_ns = take_time(story);
    if (has_record)
        builder_piece(story->builder, at, trace.bytes.items, trace.bytes.count, flags);
    else
        builder_ring_bytes(story->builder, at, trace.bytes.items, trace.bytes.count);
    packer_free(&trace);
}

static void tell_aux(struct story *story)
{
    builder_aux(story->builder, origin(story), number(story, "offset", 0), number(story, "size", 0),
                aux_flags(story));
}

static void tell_round(struct story *story)
{
    if (words_flag(story->words, "twice"))
        builder_save_rings(story->builder);
    builder_end_round(story->builder);
}

static void tell_sys_enter(struct story *story)
{
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT] = {number(story, "arg", 0)};
    builder_sys_enter(story->builder, sample_origin(story), TRACEPOINT_IP, id(story, "nr", 0),
                      arguments);
}

static void tell_sys_exit(struct story *story)
{
    builder_sys_exit(story->builder, sample_origin(story), TRACEPOINT_IP, id(story, "nr", 0),
                     (int64_t)number(story, "result", 0));
}

static void tell_sched_switch(struct story *story)
{
    struct task_switch change = {
        .prev_comm = words_text(story->words, "comm", "prev"),
        .prev_state = TASK_SLEEPING,
        .next_comm = words_text(story->words, "to-comm", "next"),
        .next_tid = id(story, "to", 0),
    };
    builder_sched_switch(story->builder, sample_origin(story), TRACEPOINT_IP, &change);
}

/** NULL, and a failure, unless the statement names a binary with a function in it. */
static const struct case_binary *take_function(struct story *story)
{
    const char *name = words_take(story->text, story->words, story->line);
    const struct case_binary *binary = case_code_binary(story->code, story->line, name);
    if (binary && binary->symbols.count == 0)
        case_fail(story->text, story->line, "\"%s\" has no function", name);
    return binary && binary->symbols.count ? binary : NULL;
}

static void tell_ksymbol(struct story *story)
{
    bool is_gone = words_flag(story->words, "gone");
    const struct case_binary *binary = take_function(story);
    if (!binary)
        return;
    struct mapped_file function = {.path = binary->symbols.items[0].name,
                                   .start = binary->address,
                                   .size = binary->code.bytes.count};
    builder_ksymbol(story->builder, origin(story), &function, is_gone);
}

static void tell_jit_dump(struct story *story)
{
    struct builder_origin at = origin(story);
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/" JITDUMP_NAME, words_text(story->words, "folder", "/tmp"),
             story->default_tid);
    struct mapped_file file = {.path = path, .start = JITDUMP_ADDRESS, .size = ELF_PAGE_SIZE};
    builder_mmap2(story->builder, at, &file);
    story->has_jit_counter = !words_flag(story->words, "monotonic");
    jitdump_begin(&story->jitdump, at.pid, story->has_jit_counter);
}

static void tell_jit(struct story *story)
{
    const struct case_binary *binary = take_function(story);
    if (!binary)
        return;
    uint64_t time_ns = take_time(story);
    const struct case_setup *setup = story->setup;
    struct jit_code code = {
        .pid = story->default_tid,
        .time = story->has_jit_counter ? setup->epoch + time_ns / setup->tick_ns : time_ns,
        .index = (uint64_t)(binary - story->code->binaries.items),
        .address = binary->address,
        .name = binary->symbols.items[0].name,
        .bytes = &binary->code.bytes,
    };
    if (words_find(story->words, "to"))
        jitdump_add_move(&story->jitdump, &code, number(story, "to", 0));
    else
        jitdump_add_load(&story->jitdump, &code);
}

static void tell_simpleperf(struct story *story)
{
    if (words_flag(story->words, "files"))
        case_simpleperf_write_files(story->code, story->builder);
    if (words_flag(story->words, "kallsyms"))
        case_simpleperf_write_kallsyms(story->code, story->builder);
}

static void tell_sched_waking(struct story *story)
{
    builder_sched_waking(story->builder, sample_origin(story), TRACEPOINT_IP, id(story, "to", 0));
}

static void tell_kvm_entry(struct story *story)
{
    builder_kvm_entry(story->builder, sample_origin(story), TRACEPOINT_IP);
}

static void tell_kvm_exit(struct story *story)
{
    builder_kvm_exit(story->builder, sample_origin(story), TRACEPOINT_IP);
}

static void tell_cgroup(struct story *story)
{
    builder_cgroup(story->builder, untimed_origin(story), number(story, "id", 0),
                   words_text(story->words, "path", "/"));
}

static const struct statement_kind {
    const char *name;
    void (*tell)(struct story *story); // NULL for those that are read elsewhere
} statement_kinds[] = {
    {"thread", tell_thread},
    {"exec", tell_exec},
    {"comm", tell_comm},
    {"map", tell_map},
    {"fork", tell_fork},
    {"exit", tell_exit},
    {"switch", tell_switch},
    {"switch-in", tell_switch_in},
    {"switch-out", tell_switch_out},
    {"lost", tell_lost},
    {"itrace-start", tell_itrace_start},
    {"hw-id", tell_hw_id},
    {"piece", tell_piece},
    {"aux", tell_aux},
    {"round", tell_round},
    {"sys-enter", tell_sys_enter},
    {"sys-exit", tell_sys_exit},
    {"sched-switch", tell_sched_switch},
    {"sched-waking", tell_sched_waking},
    {"kvm-entry", tell_kvm_entry},
    {"kvm-exit", tell_kvm_exit},
    {"cgroup", tell_cgroup},
    {"ksymbol", tell_ksymbol},
    {"jit-dump", tell_jit_dump},
    {"jit", tell_jit},
    {"simpleperf", tell_simpleperf},
    {"capture", NULL},
    {"cpu", NULL},
    {"code", NULL},
    {"engine", NULL},
    {"expect", NULL},
    {"facts", NULL},
    {"records", NULL},
    {"run", NULL},
    {"stdout", NULL},
    {"stderr", NULL},
    {"no-stderr", NULL},
    {"status", NULL},
    {"shell", NULL},
};

static void tell_statement(struct story *story, struct statement *statement)
{
    for (size_t i = 0; i < ARRAY_SIZE(statement_kinds); i++) {
        if (strcmp(statement_kinds[i].name, statement->name) != 0)
            continue;
        if (statement_kinds[i].tell) {
            story->words = statement->words;
            story->line = statement->line;
            statement_kinds[i].tell(story);
            words_refuse_unused(story->text, statement->words);
        }
        return;
    }
    case_fail(story->text, statement->line, "\"%s\" is not a statement", statement->name);
}

static void map_kernel_and_modules(const struct story *story)
{
    VEC_FOR (binary, &story->code->binaries) {
        struct mapped_file file = {binary->path, binary->address - binary->text_at,
                                   binary->text_at + binary->map_size, 0, binary->build_id};
        if (binary->is_module) {
            builder_kernel_mmap(story->builder, &file);
        } else if (binary->is_kernel && case_has(story->text, "simpleperf")) {
            file.path = "[kernel.kallsyms]_stext";
            file.start = case_code_address(story->code, binary->source->line, "_stext");
            file.size = UINT64_MAX - file.start;
            builder_kernel_mmap(story->builder, &file);
        } else if (binary->is_kernel) {
            builder_kernel_map(story->builder, file.start, file.size, &file.build_id);
        }
    }
}

static struct error *save_jitdump(const struct story *story, const char *capture_path)
{
    TRY_ALLOC(!story->jitdump.failed);
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s/" JITDUMP_NAME,
             (int)(strrchr(capture_path, '/') - capture_path), capture_path, story->default_tid);
    FILE *file = fopen(path, "wb");
    bool is_written =
        file && fwrite(story->jitdump.bytes.items, story->jitdump.bytes.count, 1, file);
    return file && fclose(file) == 0 && is_written ? NULL
                                                   : error_from_errno("cannot write %s", path);
}

void case_records_write(const struct case_code *code, const struct case_setup *setup,
                        const char *path)
{
    struct case_text *text = code->text;
    struct story story = {.text = text, .code = code, .setup = setup};
    case_keep_error(text, builder_open(path, &setup->options, &story.builder));
    if (!story.builder)
        return;
    map_kernel_and_modules(&story);
    for (struct statement *statement = text->statements; statement; statement = statement->next)
        tell_statement(&story, statement);
    case_keep_error(text, builder_finish(story.builder));
    builder_free(story.builder);
    if (story.jitdump.bytes.count)
        case_keep_error(text, save_jitdump(&story, path));
    packer_free(&story.jitdump);
    table_free(&story.pids);
}
