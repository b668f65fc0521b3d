// The statements of a case about code that a JIT or the kernel made as it ran.
#include "test-data/generator/case_story.h"
#include "test-data/generator/jitdump_writer.h"

#include <limits.h>

#define JITDUMP_NAME "jit-%d.dump"
#define JITDUMP_ADDRESS UINT64_C(0x7f000000)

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
    builder_ksymbol(story->builder, story_origin(story), &function, is_gone);
}

static void tell_jit_dump(struct story *story)
{
    struct builder_origin at = story_origin(story);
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
    uint64_t time_ns = story_take_time(story);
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
        jitdump_add_move(&story->jitdump, &code, story_number(story, "to", 0));
    else
        jitdump_add_load(&story->jitdump, &code);
}

struct error *story_save_jitdump(const struct story *story, const char *capture_path)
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

const struct statement_kind made_code_statements[] = {
    {"ksymbol", tell_ksymbol},
    {"jit-dump", tell_jit_dump},
    {"jit", tell_jit},
    {NULL, NULL},
};
