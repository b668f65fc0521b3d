#include "test-data/generator/case_records.h"

#include "test-data/generator/case_packets.h"
#include "test-data/generator/case_simpleperf.h"
#include "test-data/generator/case_story.h"

static void tell_lost(struct story *story)
{
    builder_lost(story->builder, story_origin(story), story_number(story, "count", 1));
}

static void tell_itrace_start(struct story *story)
{
    builder_itrace_start(story->builder, story_origin(story));
}

static void tell_hw_id(struct story *story)
{
    struct builder_origin at = story_origin(story);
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
    struct builder_origin at = story_untimed_origin(story);
    uint64_t flags = aux_flags(story);
    bool has_record = !words_flag(story->words, "no-record");
    words_find(story->words, "at"); // it is no packet, but its default depends on them

    struct packer trace = {0};
    uint64_t end_ns = case_packets_encode(story->code, story->setup, at.cpu, story->words, &trace);
    story->now_ns = max_u64(story->now_ns, end_ns);
    at.time_ns = story_take_time(story);
    if (has_record)
        builder_piece(story->builder, at, trace.bytes.items, trace.bytes.count, flags);
    else
        builder_ring_bytes(story->builder, at, trace.bytes.items, trace.bytes.count);
    packer_free(&trace);
}

static void tell_aux(struct story *story)
{
    builder_aux(story->builder, story_origin(story), story_number(story, "offset", 0),
                story_number(story, "size", 0), aux_flags(story));
}

static void tell_round(struct story *story)
{
    if (words_flag(story->words, "twice"))
        builder_save_rings(story->builder);
    builder_end_round(story->builder);
}

static void tell_simpleperf(struct story *story)
{
    if (words_flag(story->words, "files"))
        case_simpleperf_write_files(story->code, story->builder);
    if (words_flag(story->words, "kallsyms"))
        case_simpleperf_write_kallsyms(story->code, story->builder);
}

static const struct statement_kind other_statements[] = {
    {"lost", tell_lost},
    {"itrace-start", tell_itrace_start},
    {"hw-id", tell_hw_id},
    {"piece", tell_piece},
    {"aux", tell_aux},
    {"round", tell_round},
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
    {NULL, NULL},
};

static const struct statement_kind *find_kind(const char *name)
{
    static const struct statement_kind *const lists[] = {task_statements, sample_statements,
                                                         made_code_statements, other_statements};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        for (const struct statement_kind *kind = lists[i]; kind->name; kind++) {
            if (strcmp(kind->name, name) == 0)
                return kind;
        }
    }
    return NULL;
}

static void tell_statement(struct story *story, struct statement *statement)
{
    const struct statement_kind *kind = find_kind(statement->name);
    if (!kind) {
        case_fail(story->text, statement->line, "\"%s\" is not a statement", statement->name);
    } else if (kind->tell) {
        story->words = statement->words;
        story->line = statement->line;
        kind->tell(story);
        words_refuse_unused(story->text, statement->words);
    }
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
        case_keep_error(text, story_save_jitdump(&story, path));
    packer_free(&story.jitdump);
    table_free(&story.pids);
}
